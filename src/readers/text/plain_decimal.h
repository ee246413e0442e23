#pragma once

#include <optional>
#include <string_view>

#include "table/notation.h"

namespace dubito {

/// The value of a cell as plain as -12.5, or NaN for any other: the loader's inner loop. What may
/// be a code is not plain: it has leading zeros, or more than 15 digits before any mark.
double plain_decimal(std::string_view cell, char mark);

/// Until the mark is known, only whole numbers are plain.
inline double plain_decimal(std::string_view cell, std::optional<DecimalMark> mark) {
  constexpr char never_a_mark = '0';
  return plain_decimal(cell, !mark ? never_a_mark : mark == DecimalMark::point ? '.' : ',');
}

}  // namespace dubito
