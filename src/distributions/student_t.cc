// Student's t and the Cauchy, which is the t of one degree of freedom, and their positive halves.

#include <limits>
#include <numbers>

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

using std::numbers::pi;

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// The log density of the standard t at 0.
Value log_peak(const Value& freedom) {
  return lgamma(0.5 * (freedom + 1)) - lgamma(0.5 * freedom) - 0.5 * log(pi * freedom);
}

Value t_log_density(const Value& deviation, const Value& freedom, const Value& scale) {
  const Value power = 0.5 * (freedom + 1);
  return log_peak(freedom) - log(scale) - power * log1p(square(deviation / scale) / freedom);
}

/// A normal over the root of an independent Gamma(freedom / 2, freedom / 2).
Value standard_t(const Value& freedom, const Randomness& noise) {
  const Value half = 0.5 * freedom;
  return noise.normal() * exp(0.5 * (log(half) - noise.branch("scale").log_gamma(half)));
}

/// The mean of the standard t's absolute value.
Value mean_distance(const Value& freedom) {
  return blend(greater(freedom, 1), 2 * freedom / (freedom - 1) * exp(log_peak(freedom)), infinite);
}

/// The standard t's mean square, less `correction`.
Value variance_of(const Value& freedom, const Value& correction) {
  return blend(greater(freedom, 2), freedom / (freedom - 2) - correction,
               blend(greater(freedom, 1), infinite, undefined));
}

/// t^2 / freedom is the odds of a draw from Beta(1 / 2, freedom / 2).
TailMasses half_t_tails(const Value& freedom, const Value& scale) {
  return positive_tails({Law::logit_beta, {0.5, 0.5 * freedom}}, log(scale * sqrt(freedom)), 2);
}

Value tangent_of(const Value& angle) { return sin(angle) / cos(angle); }

}  // namespace

Distribution StudentT(const Value& degrees_of_freedom, const Value& location, const Value& scale) {
  const auto residual = [](Parameters p, const Value& x) {
    return (p[1] - x) * stop_gradient(sqrt((p[0] + 1) / (p[0] + 3)) / p[2]);
  };
  static const Family family{
      .name = "student-t",
      .parameter_names = {"degrees_of_freedom", "location", "scale"},
      .log_prob = [](Parameters p, const Value& x) { return t_log_density(x - p[1], p[0], p[2]); },
      .draw = [](Parameters p,
                 const Randomness& noise) { return p[1] + p[2] * standard_t(p[0], noise); },
      .mean = [](Parameters p) { return blend(greater(p[0], 1), p[1], undefined); },
      .variance = [](Parameters p) { return square(p[2]) * variance_of(p[0], 0); },
      .typical = [](Parameters p) { return p[1]; },
      .residual = residual,
      .tails =
          [](Parameters p) {
            return real_tails({Law::student, {p[0]}}, p[1], p[2]);
          }};
  return family.make({positive_parameter("StudentT", "degrees of freedom", degrees_of_freedom),
                      location, positive_parameter("StudentT", "scale", scale)});
}

Distribution HalfStudentT(const Value& degrees_of_freedom, const Value& scale) {
  const auto variance = [](Parameters p) {
    return square(p[1]) * variance_of(p[0], square(mean_distance(p[0])));
  };
  const auto residual = [](Parameters p, const Value& x) {
    return (log(p[1]) - log(x)) * stop_gradient(sqrt(2 * p[0] / (p[0] + 3)));
  };
  static const Family family{
      .name = "half-student-t",
      .parameter_names = {"degrees_of_freedom", "scale"},
      .support = Support::positive,
      .includes_bounds = true,
      .log_prob = [](Parameters p,
                     const Value& x) { return t_log_density(x, p[0], p[1]) + std::numbers::ln2; },
      .draw = [](Parameters p,
                 const Randomness& noise) { return p[1] * abs(standard_t(p[0], noise)); },
      .mean = [](Parameters p) { return p[1] * mean_distance(p[0]); },
      .variance = variance,
      .typical = [](Parameters p) { return p[1]; },
      .residual = residual,
      .tails = [](Parameters p) { return half_t_tails(p[0], p[1]); }};
  return family.make({positive_parameter("HalfStudentT", "degrees of freedom", degrees_of_freedom),
                      positive_parameter("HalfStudentT", "scale", scale)});
}

Distribution Cauchy(const Value& location, const Value& scale) {
  const auto draw = [](Parameters p, const Randomness& noise) {
    return p[0] + p[1] * tangent_of(pi * (noise.uniform() - 0.5));
  };
  // Chyzak and Nielsen 2019.
  const auto divergence = [](Parameters q, Parameters p) {
    return log((square(q[1] + p[1]) + square(q[0] - p[0])) / (4 * q[1] * p[1]));
  };
  static const Family family{
      .name = "cauchy",
      .parameter_names = {"location", "scale"},
      .log_prob = [](Parameters p,
                     const Value& x) { return -log(pi * p[1]) - log1p(square((x - p[0]) / p[1])); },
      .draw = draw,
      .mean = [](Parameters /*p*/) { return Value(undefined); },
      .variance = [](Parameters /*p*/) { return Value(undefined); },
      .divergence = divergence,
      .typical = [](Parameters p) { return p[0]; },
      .residual =
          [](Parameters p, const Value& x) {
            return (p[0] - x) / stop_gradient(std::numbers::sqrt2 * p[1]);
          },
      .tails =
          [](Parameters p) {
            return real_tails({Law::student, {1}}, p[0], p[1]);
          }};
  return family.make({location, positive_parameter("Cauchy", "scale", scale)});
}

Distribution HalfCauchy(const Value& scale) {
  static const Family family{
      .name = "half-cauchy",
      .parameter_names = {"scale"},
      .support = Support::positive,
      .includes_bounds = true,
      .log_prob = [](Parameters p,
                     const Value& x) { return -log(pi / 2 * p[0]) - log1p(square(x / p[0])); },
      .draw = [](Parameters p,
                 const Randomness& noise) { return p[0] * tangent_of(pi / 2 * noise.uniform()); },
      .mean = [](Parameters /*p*/) { return Value(infinite); },
      .variance = [](Parameters /*p*/) { return Value(undefined); },
      .typical = [](Parameters p) { return p[0]; },
      .residual = [](Parameters p,
                     const Value& x) { return (log(p[0]) - log(x)) / std::numbers::sqrt2; },
      .tails = [](Parameters p) { return half_t_tails(1, p[0]); }};
  return family.make({positive_parameter("HalfCauchy", "scale", scale)});
}

}  // namespace dubito
