#include "ops/special_functions.h"

#include <boost/math/special_functions/digamma.hpp>
#include <cmath>
#include <numbers>

namespace dubito {

double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);  // std::lgamma writes the sign to a global.
}

double digamma(double x) {
  namespace policies = boost::math::policies;
  using Quiet = policies::policy<
      policies::pole_error<policies::ignore_error>, policies::domain_error<policies::ignore_error>,
      policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;
  return std::isfinite(x) ? boost::math::digamma(x, Quiet()) : std::log(x);
}

// By bisection, since it runs only when a program is compiled.
double normal_quantile(double probability) {
  double middle = 0;
  for (int halving = 0; halving < 60; ++halving) {
    const bool low = std::erfc(-middle / std::numbers::sqrt2) / 2 < probability;
    middle += std::ldexp(low ? 8 : -8, -halving);
  }
  return middle;
}

}  // namespace dubito
