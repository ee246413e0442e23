#include "predictive/likelihoods/warp.h"

#include <numbers>

#include "ops/special_functions.h"

namespace dubito {
namespace {

/// A normal has no mass to speak of beyond so many standard deviations.
constexpr double reach = 8;

double normal_density(double z) {
  return std::abs(z) > reach
             ? 0
             : std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
}

double mass_between(double a, double b) {
  if (a + b > 0) return mass_between(-b, -a);
  return (b < -reach ? 0 : normal_cdf(b)) - (a < -reach ? 0 : normal_cdf(a));
}

/// Adds the part of R = level + slope U that lies in a < U < b, for a standard normal U.
void add_line(Warp::Excess& sum, double level, double slope, double a, double b) {
  a = std::max(a, -2 * reach);
  b = std::min(b, 2 * reach);
  if (a >= b || b < -reach || a > reach) return;
  const double mass = mass_between(a, b);
  const double at_a = normal_density(a);
  const double at_b = normal_density(b);
  const double first = at_a - at_b;
  const double second = mass + a * at_a - b * at_b;
  sum.first += level * mass + slope * first;
  sum.second += level * level * mass + 2 * level * slope * first + slope * slope * second;
}

/// Likewise for R = exp(location + scale U) - less. Each power of it tilts U by the scale.
void add_curve(Warp::Excess& sum, double location, double scale, double less, double a, double b) {
  if (a >= b) return;
  const auto power = [&](double k) {
    const double tilt = k * scale;
    return std::exp(k * location + tilt * tilt / 2 + log_normal_mass(a - tilt, b - tilt));
  };
  const double mass = power(0);
  const double first = power(1);
  sum.first += first - less * mass;
  sum.second += power(2) - 2 * less * first + less * less * mass;
}

}  // namespace

Warp::Excess Warp::excess(double location, double scale, double floor, double ceiling) const {
  const auto standard = [&](double z) { return (z - location) / scale; };
  const double a = standard(latent(floor));
  const double b = std::isinf(ceiling) ? unbounded : standard(latent(ceiling));
  Excess sum;
  if (std::isfinite(ceiling)) add_line(sum, ceiling - floor, 0, b, unbounded);
  if (!bends()) {
    add_line(sum, location - floor, scale, a, b);
    return sum;
  }
  const auto add_tangent = [&](double y, double z, double first, double last) {
    add_line(sum, y + (y + shift_) * (location - z) - floor, (y + shift_) * scale, first, last);
  };
  const double low = standard(low_);
  const double high = standard(high_);
  add_tangent(from_, low_, a, std::min(low, b));
  add_curve(sum, location, scale, shift_ + floor, std::max(a, low), std::min(high, b));
  add_tangent(to_, high_, std::max(a, high), b);
  return sum;
}

}  // namespace dubito
