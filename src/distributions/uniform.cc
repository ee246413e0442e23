// Constant densities: on an interval, and the improper ones on the reals and the positives.

#include <cmath>

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/support.h"
#include "distributions/tails.h"

namespace dubito {
namespace {

/// Zero, with the shape of `x` and a gradient by it.
Value nothing(Parameters /*parameters*/, const Value& x) { return 0 * x; }

Bounds uniform_bounds(Parameters p) { return {p[0], p[1]}; }

Value width(Parameters p) { return p[1] - p[0]; }

Value uniform_log_density(Parameters p, const Value& x) {
  return restricted(-log(width(p)), within(uniform_bounds(p), x));
}

}  // namespace

Distribution Uniform(const Value& lower, const Value& upper) {
  static const Family family{
      .name = "uniform",
      .parameter_names = {"lower", "upper"},
      .support = Support::interval,
      .includes_bounds = true,
      .bounds = uniform_bounds,
      .log_prob = uniform_log_density,
      .draw = [](Parameters p,
                 const Randomness& noise) { return p[0] + width(p) * noise.uniform(); },
      .mean = [](Parameters p) { return 0.5 * (p[0] + p[1]); },
      .variance = [](Parameters p) { return square(width(p)) / 12; },
      .tails = [](Parameters p) { return interval_tails(p[0], p[1], 1, 1); }};
  Distribution uniform = family.make({lower, upper});
  check_parameter("Uniform", "upper bound less the lower", upper - lower, "positive and finite",
                  [](double x) { return x > 0 && std::isfinite(x); });
  return uniform;
}

Distribution Flat() {
  static const Family family{.name = "flat", .parameter_names = {}, .log_prob = nothing};
  return family.make({});
}

Distribution HalfFlat() {
  static const Family family{.name = "half-flat",
                             .parameter_names = {},
                             .support = Support::positive,
                             .includes_bounds = true,
                             .log_prob = nothing};
  return family.make({});
}

}  // namespace dubito
