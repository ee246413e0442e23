#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "core/cells.h"
#include "core/table.h"
#include "core/text.h"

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

/// The value of a long number with a point, or NaN for any other cell.
double long_decimal(std::string_view cell);

/// The value of a cell as plain as -12.5, or NaN for any other: the loader's inner loop. The digits
/// of a short one make a whole number below 2^53, so one division rounds correctly (Clinger 1990).
inline double plain_decimal(std::string_view cell, std::optional<DecimalMark> mark) {
  static constexpr std::array powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  constexpr double not_plain = std::numeric_limits<double>::quiet_NaN();
  if (cell.empty()) return not_plain;
  if (cell.size() > powers.size())
    return mark == DecimalMark::point ? long_decimal(cell) : not_plain;
  const bool is_negative = cell.front() == '-';
  const char* const start = cell.data() + (is_negative ? 1 : 0);
  const char* const end = cell.data() + cell.size();
  const char* at = start;
  std::int64_t digits = 0;
  const auto take_digits = [&] {
    for (; at != end && is_digit(*at); ++at) digits = 10 * digits + (*at - '0');
  };
  take_digits();
  if (at == start || (*start == '0' && at - start > 1)) return not_plain;
  const double sign = 1 - 2 * static_cast<int>(is_negative);
  if (at == end) return sign * static_cast<double>(digits);
  if (!mark || *at != (mark == DecimalMark::point ? '.' : ',')) return not_plain;
  const char* const fraction = ++at;
  take_digits();
  if (at != end || at == fraction) return not_plain;
  return sign * static_cast<double>(digits) / powers[at - fraction];
}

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
