#include "report/drawing/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/numbers.h"

namespace dubito {
namespace {

constexpr double most_steps = 6;
constexpr double slack = 1e-6;  // Of a step, so that rounding error neither adds nor drops a tick.

/// Wide enough that its ticks differ in their first ten digits.
Range opened(const Range& range) {
  if (range.lowest > range.highest) return {0, 1};
  const double size = std::max(std::abs(range.lowest), std::abs(range.highest));
  if (size < 1e-100) return {0, 1};
  if (range.highest - range.lowest > 1e-9 * size) return range;
  return {range.lowest - size / 10, range.highest + size / 10};
}

double nice_step(double width) {
  const double least = width / most_steps;
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double multiple : {1, 2, 5}) {
    if (multiple * power * (1 + slack) >= least) return multiple * power;
  }
  return 10 * power;
}

int decimals_of(double step) {
  return std::max(0, -static_cast<int>(std::floor(std::log10(step) + slack)));
}

/// `size` is that of the largest tick, so that one axis has one notation.
std::string tick_label(double value, double step, double size) {
  if (value == 0) return "0";
  if (size >= 1e9 || size < 1e-3) {
    const int digits = 1 + static_cast<int>(std::ceil(std::log10(size / step)));
    return fmt::format("{}{:.{}g}", value < 0 ? "−" : "", std::abs(value), digits);
  }
  if (size >= 1e6 && step >= 1e4) return with_decimals(value / 1e6, decimals_of(step / 1e6)) + "M";
  if (size >= 1e4 && step >= 1e3) return with_decimals(value / 1e3, 0) + "k";
  return with_decimals(value, decimals_of(step));
}

}  // namespace

bool is_drawable(double value) { return std::abs(value) < 1e100; }

void Range::include(double value) {
  if (!is_drawable(value)) return;
  lowest = std::min(lowest, value);
  highest = std::max(highest, value);
}

Scale::Scale(const Axis& axis, const Range& data) : range_(axis.range), ticks_(axis.ticks) {
  if (!axis.fixed) {
    range_.include(data.lowest);
    range_.include(data.highest);
  }
  range_ = opened(range_);
  const double width = range_.highest - range_.lowest;
  const bool step_suits = axis.step > 0 && axis.step <= width && width <= most_steps * axis.step;
  const double step = step_suits ? axis.step : nice_step(width);
  if (!axis.fixed) {
    range_ = {std::floor(range_.lowest / step + slack) * step,
              std::ceil(range_.highest / step - slack) * step};
  }

  if (!ticks_.empty()) return;
  const double size = std::max(std::abs(range_.lowest), std::abs(range_.highest));
  const auto first = std::llround(std::ceil(range_.lowest / step - slack));
  const auto last = std::llround(std::floor(range_.highest / step + slack));
  for (auto multiple = first; multiple <= last; ++multiple) {
    const double value = multiple * step;
    ticks_.push_back({value, axis.percent ? percent(value, decimals_of(100 * step))
                                          : tick_label(value, step, size)});
  }
}

double Scale::share(double value) const {
  return std::clamp((value - range_.lowest) / (range_.highest - range_.lowest), 0.0, 1.0);
}

}  // namespace dubito
