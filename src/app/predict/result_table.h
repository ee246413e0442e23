#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/console.h"
#include "core/io/files.h"
#include "readers/typed/parquet_module.h"
#include "table/table.h"

namespace dubito {

struct ResultColumn : TypedColumn {
  static constexpr int usual_digits = 9;

  std::vector<int> digits{};  ///< For each row, if its numbers need others than the usual.
  bool is_copied = false;     ///< Its text may be numbers, which Parquet then holds as such.
};

using ResultTable = std::vector<ResultColumn>;

/// A user's text as one cell: printable, quoted if need be, and behind an apostrophe if a
/// spreadsheet would run it as a formula.
std::string csv_cell(std::string_view text);

/// Some rows of a user's columns. One that has the name of a result gets "input_" before it.
ResultTable copied_columns(std::span<const Column> copied, Index first, Index count,
                           const ResultTable& results);

/// Writes a table as Parquet if the file's name ends in .parquet, and else as CSV, which streams.
class ResultWriter {
 public:
  /// An empty path, or "-", is the console.
  ResultWriter(const std::filesystem::path& path, const Console& console);

  /// Each part has the same columns. The header waits for the first.
  void add(std::vector<ResultTable> parts, int threads);
  [[nodiscard]] bool is_empty() const { return is_empty_; }

  void commit();

 private:
  void write(const std::string& text);

  const Console& console_;
  bool is_parquet_;
  bool is_empty_ = true;
  std::optional<AtomicFile> file_;
  ResultTable held_;
};

}  // namespace dubito
