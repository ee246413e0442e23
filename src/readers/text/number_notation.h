#pragma once

#include <limits>
#include <optional>

#include "table/cells.h"
#include "table/table.h"

/// Rewriting numbers such as 2,6 and 1,234.5, so that they need no convention.
namespace dubito {

/// What a column says about its decimal mark.
struct NumberEvidence {
  struct Cells {
    Index count = 0;
    Index first_row = 0;
  };

  Index cells = 0;  ///< That are not missing.
  Index numbers = 0;
  Cells points{};    ///< As 2.5 and 1,234.5.
  Cells commas{};    ///< As 2,5 and 1.234,5.
  Cells doubtful{};  ///< As 1.234 and 1,234.

  /// Whether one of the `commas` could be no list of two whole numbers, as 2,05 and 1.234,5 cannot.
  bool rules_out_lists = false;

  [[nodiscard]] bool are_most() const { return 2 * numbers > cells; }
  [[nodiscard]] const Cells& of(DecimalMark mark) const {
    return mark == DecimalMark::point ? points : commas;
  }

  /// The mark that more cells have, if any has one.
  [[nodiscard]] std::optional<DecimalMark> mark() const;
};

/// From the first `most_cells` that are not missing.
NumberEvidence number_evidence(const Column& column, const MissingCells& missing,
                               Index most_cells = std::numeric_limits<Index>::max());

/// The mark by which the doubtful cells lie in or near the range, if by the other none does.
std::optional<DecimalMark> mark_within(const Column& column, double lowest, double highest);

/// The number of a cell such as 2.345, if by that `mark` it is thousands and by the other a
/// fraction.
std::optional<double> doubtful_thousands(std::string_view cell, DecimalMark mark);

/// Whether the number is far larger than all of a packed column.
bool dwarfs(double number, const Column& column);

/// The first of a very few doubtful thousands that dwarf all else, as a mistyped fraction would.
std::optional<Index> stray_thousands(const Column& column, DecimalMark mark,
                                     const MissingCells& missing);

/// The cell's number, or NaN if it is missing, provided that nothing else about the cell matters,
/// as the zeros of 007 do. Until the `mark` is known, only numbers without one qualify.
std::optional<double> packed_value(std::string_view cell, std::optional<DecimalMark> mark,
                                   const MissingCells& missing);

/// The column packed, if every cell has a packed value.
std::optional<Column> packed(const Column& column, std::optional<DecimalMark> mark,
                             const MissingCells& missing);

/// The reverse, with that mark.
Column unpacked(const Column& column, DecimalMark mark);

/// With a decimal point and no groups in each number.
Column with_plain_numbers(const Column& column, DecimalMark mark, const MissingCells& missing);

}  // namespace dubito
