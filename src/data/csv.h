#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/table.h"
#include "data/records.h"

namespace dubito {

/// Reads a CSV or TSV file with a header, some rows at a time. Names and cells come as UTF-8.
///
/// The first column may lack a name, as pandas and R write their row labels. Any other may only
/// if it is empty, as spreadsheets leave them.
class TableReader {
 public:
  /// Reads the header. "-" is standard input.
  explicit TableReader(const std::filesystem::path& path);

  [[nodiscard]] Index columns() const { return std::ssize(names_); }

  /// The next `most_rows` rows, or as many as are left.
  Table read(Index most_rows);

 private:
  void read_header();
  void append_record(Table& table) const;

  RecordReader records_;
  std::vector<std::string> names_;
  Index header_line_ = 0;
};

/// A whole table to learn from. It must have rows, and a header that does not look like one more.
Table read_table(const std::filesystem::path& path);

}  // namespace dubito
