#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "encoding/encoding.h"
#include "encoding/names.h"
#include "table/cells.h"
#include "table/table.h"

/// From one cell to its value. The value of a category is its
/// position, or -1 if it is new; that of a missing cell is NaN. Text is in plain notation: decimal
/// points, no groups of thousands, and dates that need no order.
namespace dubito {

/// Leaves room to square a number, and to sum the squares.
inline constexpr double largest_number = 1e100;

using NumberFormat = ColumnEncoding::Format;

/// The number that a cell of that format stands for.
std::optional<double> parse_value(std::string_view cell, NumberFormat format);

/// The reverse, for people to read.
std::string value_text(double value, NumberFormat format);

/// As `number_in`, which calls it for all but the packed numbers that are in order.
double checked_number_in(const Table& table, const Column& column, Index row,
                         const MissingCells& missing, NumberFormat format, std::string_view unit);

/// The cell as a number, or NaN if it is missing. Throws, with its line, if it is neither.
inline double number_in(const Table& table, const Column& column, Index row,
                        const MissingCells& missing, NumberFormat format = NumberFormat::plain,
                        std::string_view unit = {}) {
  if (column.is_packed() && unit.empty()) {
    const double number = column.numbers()[row];
    if (std::abs(number) <= largest_number && !missing.has_number(number)) return number;
  }
  return checked_number_in(table, column, row, missing, format, unit);
}

/// Reads the cells of an encoding's columns, on any number of threads.
class CellReader {
 public:
  /// The encoding must outlive the reader.
  explicit CellReader(const Encoding& encoding);

  /// Throws InputError if the text is no value of that column.
  [[nodiscard]] double value(Index column, std::string_view text) const;

  /// The same for a cell of a table, whose place the error then names.
  [[nodiscard]] double value(Index column, const Table& table, const Column& cells,
                             Index row) const {
    const ColumnEncoding& encoded = encoding_.columns[column];
    if (encoded.is_text()) return value(column, cells.spelling(row));
    if (!encoded.reads_categories()) {
      return number_in(table, cells, row, missing_, encoded.format, encoded.unit);
    }
    return cells.is_packed() ? category_of(column, cells.numbers()[row])
                             : value(column, cells[row]);
  }

 private:
  [[nodiscard]] double category_of(Index column, double number) const;

  const Encoding& encoding_;
  MissingCells missing_;
  std::vector<NameIndex> categories_;
};

}  // namespace dubito
