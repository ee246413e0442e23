#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "readers/text/header.h"
#include "readers/text/table_options.h"
#include "table/table.h"

namespace dubito {

/// The lines of a file that are neither its header nor its rows.
struct SkippedLines {
  Index titles = 0;
  Index empty_rows = 0;  ///< Blank or of bare separators, and above a row.
  Index first_empty_row = 0;
  Index totals = 0;  ///< The number of a last line that sums up the others, or 0.
};

/// Reads delimited text as a table, some rows at a time. Names and cells come as UTF-8, spelled as
/// in the file. A column may have no name, as row labels and the spare columns of a sheet have not.
class TableReader {
 public:
  /// Finds the separator and reads the header. "-" is standard input. The `expected` names help to
  /// find the header, but need not be there.
  explicit TableReader(const std::filesystem::path& path, const TableOptions& options = {},
                       std::span<const std::string> expected = {});

  [[nodiscard]] const std::string& source() const { return records_.name(); }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] bool has_header() const { return header_.kind != Header::Kind::none; }
  [[nodiscard]] Index columns() const { return std::ssize(names_); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const SkippedLines& skipped() const { return skipped_; }

  /// The size of the file as it is stored, or 0 for a pipe.
  [[nodiscard]] std::uintmax_t file_bytes() const { return file_bytes_; }

  /// The next `most_rows` rows, or as many as are left.
  Table read(Index most_rows);

  /// Moves to the next row, whose cells last until the one after. Returns false at the end.
  bool next_row();
  [[nodiscard]] Index line() const { return line_; }
  /// They may stop short of the columns that have no name.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }

 private:
  bool next_record();
  void read_names();
  void name_by_positions(const Sample& sample);
  bool holds_totals();
  void check_length() const;

  RecordReader records_;
  std::uintmax_t file_bytes_ = 0;
  char separator_ = ',';
  Header header_;
  std::vector<std::string> names_;
  Index least_cells_ = 0;  ///< Up to the last column that has a name.
  SkippedLines skipped_;

  Index line_ = 0;
  std::span<const std::string_view> cells_;

  // In a table of one column, blank lines are rows whose cell is missing.
  Index blank_rows_ = 0;  ///< Still to come before the record.
  std::string_view blank_cell_;

  // A row that may be the totals is copied here, to see if another follows.
  bool has_looked_ahead_ = false;
  bool totals_are_rows_ = false;
  std::vector<std::string> held_text_;
  std::vector<std::string_view> held_cells_;
};

/// A whole table, spelled as in the file. It must have rows.
Table read_table(const std::filesystem::path& path, const TableOptions& options = {});

/// Throws unless the table has rows.
void require_rows(const Table& table);

}  // namespace dubito
