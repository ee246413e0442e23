#include "report/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace dubito {
namespace {

constexpr const char* minus = "−";

}  // namespace

std::string with_decimals(double value, int decimals) {
  if (std::isnan(value)) return "undefined";
  const double size = std::abs(value);
  std::string digits;
  if (std::isinf(size)) {
    digits = "∞";
  } else if (size >= 1e15) {
    digits = fmt::format("{:.3g}", size);
  } else {
    digits = fmt::format("{:.{}f}", size, decimals);
    const int whole = static_cast<int>(std::min(digits.find('.'), digits.size()));
    for (int place = whole - 3; place > 0; place -= 3) digits.insert(digits.begin() + place, ',');
  }
  const bool shows_zero = digits.find_first_not_of("0.") == std::string::npos;
  return value < 0 && !shows_zero ? minus + digits : digits;
}

int significant_decimals(double value) {
  if (value == 0 || !std::isfinite(value)) return 0;
  return std::max(0, 2 - static_cast<int>(std::floor(std::log10(std::abs(value)))));
}

bool is_moderate(double value) {
  return value == 0 || !std::isfinite(value) || (std::abs(value) >= 1e-4 && std::abs(value) < 1e9);
}

std::string rounded(double value) {
  if (is_moderate(value)) return with_decimals(value, significant_decimals(value));
  return fmt::format("{}{:.3g}", value < 0 ? minus : "", std::abs(value));
}

std::string percent(double fraction, int decimals) {
  return with_decimals(100 * fraction, decimals) + (std::isfinite(fraction) ? "%" : "");
}

std::string exact_percent(double fraction) { return fmt::format("{:g}%", 100 * fraction); }

}  // namespace dubito
