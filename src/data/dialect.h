#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dubito {

/// How a delimited text file is written.
struct Dialect {
  char delimiter = ',';
  std::size_t preamble = 0;  ///< Bytes of a byte order mark and of Excel's "sep=;" to pass over.
};

/// Works it out from the first bytes of the file `name`, and refuses what is not delimited text.
Dialect detect_dialect(std::string_view head, const std::string& name);

}  // namespace dubito
