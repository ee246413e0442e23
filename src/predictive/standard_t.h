#pragma once

#include <array>
#include <cmath>

namespace dubito {

/// Student's t with location 0 and scale 1; with infinite degrees of freedom, the standard normal.
///
/// Intervals and CRPS need each draw's tail at about a hundred points a row, and the incomplete
/// beta function is too slow for that. So the constructor tabulates the tail, in about 10
/// microseconds, to 1e-9 (and to 0.2% of itself down to 1e-12).
class StandardT {
 public:
  /// `degrees_of_freedom` must be positive.
  explicit StandardT(double degrees_of_freedom);

  [[nodiscard]] double degrees_of_freedom() const { return nu_; }

  /// nu / (nu - 2), or infinity for nu of 2 or less.
  [[nodiscard]] double variance() const;

  [[nodiscard]] double log_density(double z) const;

  /// P(Z > z).
  [[nodiscard]] double survival(double z) const {
    const double distance = std::abs(z);
    const double tail = distance < table_end ? tabulated_tail(distance) : far_tail(distance);
    // 1 - tail for negative z, without a branch that would be mispredicted.
    return static_cast<double>(std::signbit(z)) + std::copysign(tail, z);
  }

 private:
  // Knot k stands where stretch * z / (z + knee) = k, so that the knots thin out with the tail.
  static constexpr int intervals = 256;
  static constexpr double knee = 3;
  static constexpr double table_end = 61;
  static constexpr double stretch = intervals * (table_end + knee) / table_end;

  struct Knot {
    double tail = 0;
    double slope = 0;  ///< Per interval.
  };

  /// Cubic Hermite interpolation.
  [[nodiscard]] double tabulated_tail(double z) const {
    const double position = stretch * z / (z + knee);
    const int index = static_cast<int>(position);
    const double t = position - index;
    const Knot& left = knots_[index];
    const Knot& right = knots_[index + 1];
    const double rise = right.tail - left.tail;
    const double bend = (1 - t) * (left.slope - rise) + t * (rise - right.slope);
    return left.tail + t * (rise + (1 - t) * bend);
  }

  [[nodiscard]] double far_tail(double z) const;

  double nu_;
  double log_normaliser_;
  std::array<Knot, intervals + 2> knots_{};  ///< One spare, as a position may round up to the end.
};

}  // namespace dubito
