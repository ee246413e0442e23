#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/notation.h"

/// Numbers with a currency, a unit or a multiplier: $1,200.50, 72 kg, 12% and 176K.
namespace dubito {

/// The unit of a column of counts such as 800, 950K and 1.2M.
inline constexpr std::string_view unit_one = "1";

struct Amount {
  enum class Kind {
    known,     ///< A currency, a percent sign, a usual unit, or K or M.
    suffixed,  ///< Other text follows the number, as in 3 rooms and in the code 2B.
    prefixed,  ///< Other text leads it, as in pH 7.21 and in the code P123.
  };

  Kind kind = Kind::known;
  std::string_view digits{};  ///< Within the cell, with its marks and without its sign.
  bool is_negative = false;
  std::string_view multiplier{};  ///< As K or bn, or empty.
  std::string unit{};             ///< `unit_one` if there is only a multiplier.
};

/// The parts of a cell that may be an amount. A bare number is none. Without a currency, m is the
/// metre; with one, it is a million.
std::optional<Amount> split_amount(std::string_view cell);

/// The power of ten of a multiplier such as K, and 0 for any other text.
int power_of(std::string_view multiplier);

/// What is left of a unit once its spelling no longer counts: KG is kg, days are day, € is EUR.
std::string folded_unit(std::string_view unit);

/// The cell with a decimal point and no groups, if it is an amount by that mark; else as it is.
std::string with_plain_digits(std::string_view cell, DecimalMark mark);

/// The number of `unit`s in a cell with a decimal point: an amount in that unit, or a bare number.
/// The unit may be a multiplier, as for a column that had K in every cell. A bare number other than
/// 0 is then not read, since 800 may stand for 800K.
std::optional<double> parse_amount(std::string_view cell, std::string_view unit);

/// For a cell that comes alone: the mark that makes it an amount. Between 1.234 and 1234 the
/// column's range decides, if just one of them is within a factor of 2 of it.
std::optional<DecimalMark> mark_of_amount(std::string_view cell, std::string_view unit,
                                          double lowest, double highest);

/// As `an amount in "kg"`, for a message about a cell that is none.
std::string describe_amount(std::string_view unit);

}  // namespace dubito
