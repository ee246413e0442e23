#pragma once

#include <memory>
#include <span>

#include "readers/text/table_options.h"
#include "readers/text/text_file.h"
#include "readers/typed/typed_rows.h"

namespace dubito {

/// A table's file as delimited text. Parquet, a workbook or JSON Lines, each known by how it
/// starts, is spelled as CSV.
class TableText {
 public:
  /// The `expected` names help to choose a sheet.
  TableText(const std::filesystem::path& path, const TableOptions& options,
            std::span<const std::string> expected);

  [[nodiscard]] const std::string& name() const { return file_.name(); }

  /// Null for a file that is delimited text itself.
  [[nodiscard]] const TypedRows* typed() const { return typed_.get(); }

  /// Appends about `bytes` more to `text`. Returns false if the file had none left.
  bool append_to(std::string& text, std::size_t bytes);

 private:
  void open_json_lines(const std::filesystem::path& path, const std::string& encoding,
                       std::span<const std::string> expected);

  TextFile file_;
  std::string start_;  ///< Read to tell the format, and not yet passed on.
  std::unique_ptr<TypedRows> typed_;
};

}  // namespace dubito
