#pragma once

#include <optional>
#include <span>
#include <string>

#include "readers/text/dialect.h"

namespace dubito {

/// Where a table starts, below any title.
struct Header {
  enum class Kind {
    names,
    names_after_row_labels,  ///< The rows have one more cell, as R's write.table leaves them.
    names_after_hash,        ///< A lone # comes first, as numpy.savetxt leaves it.
    none,                    ///< The first row holds values.
  };

  Kind kind = Kind::names;
  TextPosition position{};
  Index title_lines = 0;  ///< Those above it that are not empty.
};

/// Finds the header, or takes the `line` that the user gave, where 0 means that there is none.
/// `names` are those that it should hold, as far as they are known. Throws if a line could as well
/// be a header as a row.
Header find_header(const Sample& sample, std::optional<Index> line,
                   std::span<const std::string> names, const std::string& source);

}  // namespace dubito
