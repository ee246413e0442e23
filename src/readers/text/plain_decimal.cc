#include "readers/text/plain_decimal.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/text.h"

namespace dubito {

double plain_decimal(std::string_view cell, char mark) {
  constexpr double not_plain = std::numeric_limits<double>::quiet_NaN();
  const char* const end = cell.data() + cell.size();
  const char* const first = cell.data() + (cell.starts_with('-') ? 1 : 0);
  const char* const after = std::find_if_not(first, end, is_digit);
  if (first == end || after - first > (*first == '0' ? 1 : 15)) return not_plain;
  if (after != end && (*after != mark || !is_digit(end[-1]))) return not_plain;
  double number = 0;
  const auto [stop, error] = fast_float::from_chars_advanced(
      cell.data(), end, number, fast_float::parse_options(fast_float::chars_format::general, mark));
  return stop == end && error == std::errc() && std::isfinite(number) ? number : not_plain;
}

}  // namespace dubito
