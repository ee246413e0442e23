#include "predictive/standard_t.h"

#include <limits>
#include <numbers>

namespace dubito {
namespace {

/// std::lgamma writes the sign to a global, which threads would race on.
double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

double log_normaliser(double nu) {
  constexpr double pi = std::numbers::pi;
  if (nu < 1000) return log_gamma((nu + 1) / 2) - log_gamma(nu / 2) - std::log(nu * pi) / 2;
  // The two terms above would cancel; Stirling's series gives their difference.
  return -std::log(2 * pi) / 2 - 1 / (4 * nu) + 1 / (24 * nu * nu * nu);
}

}  // namespace

StandardT::StandardT(double degrees_of_freedom)
    : nu_(degrees_of_freedom), log_normaliser_(log_normaliser(degrees_of_freedom)) {
  const auto slope_at = [this](double position) {
    const double z = knee * position / (stretch - position);
    return -std::exp(log_density(z)) * (z + knee) * (z + knee) / (knee * stretch);
  };
  // Simpson's rule from the outside in, so that a small tail has a small error.
  knots_[intervals] = {.tail = far_tail(table_end), .slope = slope_at(intervals)};
  for (int index = intervals - 1; index >= 0; --index) {
    const Knot& outer = knots_[index + 1];
    const double slope = slope_at(index);
    const double rise = (slope + 4 * slope_at(index + 0.5) + outer.slope) / 6;
    knots_[index] = {.tail = outer.tail - rise, .slope = slope};
  }
}

double StandardT::variance() const {
  return nu_ > 2 ? 1 + 2 / (nu_ - 2) : std::numeric_limits<double>::infinity();
}

double StandardT::log_density(double z) const {
  if (std::isinf(nu_)) return log_normaliser_ - z * z / 2;
  return log_normaliser_ - (nu_ + 1) / 2 * std::log1p(z * z / nu_);
}

/// The hypergeometric series of the incomplete beta function: with w = nu / (nu + z^2),
/// P(Z > z) = density(z) * z / nu * 2F1((nu + 1) / 2, 1; nu / 2 + 1; w).
double StandardT::far_tail(double z) const {
  if (nu_ > 30 || std::isinf(z)) return 0;  // Less than 1e-32.
  const double w = nu_ / (nu_ + z * z);
  double sum = 1;
  double term = 1;
  for (int k = 0; term > 1e-10; ++k) {
    term *= w * (nu_ + 1 + 2 * k) / (nu_ + 2 + 2 * k);
    sum += term;
  }
  return std::exp(log_density(z)) * z / nu_ * sum;
}

}  // namespace dubito
