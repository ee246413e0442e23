#pragma once

#include <limits>
#include <string>
#include <vector>

namespace dubito {

/// Finite, and small enough that a difference of two is too.
bool is_drawable(double value);

/// The least interval around some drawable values. It starts empty.
struct Range {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  void include(double value);
};

struct AxisTick {
  double value = 0;
  std::string label;
};

struct Axis {
  std::string label{};  ///< With its unit.
  Range range{};        ///< What it shows at least.
  bool fixed = false;   ///< Show no more than that, and cut off the data beyond it.
  bool percent = false;
  double step = 0;                ///< Between ticks; 0 picks 1, 2 or 5 times a power of ten.
  std::vector<AxisTick> ticks{};  ///< In place of round numbers, if there are any.
};

/// An axis that was fitted to its data.
class Scale {
 public:
  Scale(const Axis& axis, const Range& data);

  const Range& range() const { return range_; }
  const std::vector<AxisTick>& ticks() const { return ticks_; }

  /// How far along the axis a value lies, clamped to between 0 and 1.
  double share(double value) const;

 private:
  Range range_;
  std::vector<AxisTick> ticks_;
};

}  // namespace dubito
