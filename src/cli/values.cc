#include "cli/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/text.h"
#include "table/cells.h"

namespace dubito {

double number_value(const std::string& flag, const std::string& text) {
  const std::optional<double> number = parse_number(text);
  if (!number || !std::isfinite(*number)) {
    fail("{} is {}, but must be a number.", flag, in_quotes(text));
  }
  return *number;
}

Index count_value(const std::string& flag, const std::string& text) {
  const double number = parse_number(text).value_or(-1);
  if (number > 0x1p53) fail("{} is {}, which is too large.", flag, in_quotes(text));
  if (number < 0 || number != std::floor(number)) {
    fail("{} is {}, but must be a whole number, and not negative.", flag, in_quotes(text));
  }
  return static_cast<Index>(number);
}

Shape size_value(const std::string& flag, const std::string& text) {
  constexpr Index longest = 4096;
  const std::vector<std::string> sides = split(lower_case(text), 'x');
  Shape size{count_value(flag, sides.front()), count_value(flag, sides.back())};
  if (sides.size() > 2 || std::min(size[0], size[1]) < 1 || std::max(size[0], size[1]) > longest) {
    fail("{} is {}, but must be a side or HEIGHTxWIDTH, each from 1 to {}.", flag, in_quotes(text),
         longest);
  }
  return size;
}

std::uint64_t seed_value(const std::string& flag, const std::string& text) {
  std::uint64_t seed = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, seed);
  if (stop != end || error != std::errc()) {
    fail("{} is {}, but must be a whole number from 0 to {}.", flag, in_quotes(text),
         std::numeric_limits<std::uint64_t>::max());
  }
  return seed;
}

}  // namespace dubito
