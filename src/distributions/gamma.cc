// The gamma distribution, the exponential that is its case of concentration 1, and its reciprocal.
// Also the Weibull, which is a power of an exponential.

#include <limits>

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Value gamma_log_normaliser(Parameters p) { return lgamma(p[0]) - p[0] * log(p[1]); }

/// Also that of the inverse gamma, since no bijection changes a divergence.
Value gamma_divergence(Parameters q, Parameters p) {
  return (q[0] - p[0]) * (digamma(q[0]) - log(q[1])) + q[0] * (p[1] / q[1] - 1) +
         gamma_log_normaliser(p) - gamma_log_normaliser(q);
}

Value log_draw(Parameters p, const Randomness& noise) { return noise.log_gamma(p[0]) - log(p[1]); }

/// The information about the logarithm of the mean is the concentration.
Value log_residual(Parameters p, const Value& log_x) {
  return (log(p[0] / p[1]) - log_x) * stop_gradient(sqrt(p[0]));
}

TailMasses gamma_tails(const Value& concentration, const Value& rate) {
  return positive_tails({Law::log_gamma, {concentration}}, -log(rate));
}

Value weibull_log_density(Parameters p, const Value& x) {
  const Value log_ratio = exact_log(x) - log(p[1]);
  return log(p[0] / p[1]) + log_power(log_ratio, p[0] - 1) - exp(p[0] * log_ratio);
}

Value weibull_moment(Parameters p, double order) {
  return exp(order * log(p[1]) + lgamma(1 + order / p[0]));
}

}  // namespace

Distribution Exponential(const Value& rate) {
  static const Family family{
      .name = "exponential",
      .parameter_names = {"rate"},
      .support = Support::positive,
      .includes_bounds = true,
      .log_prob = [](Parameters p, const Value& x) { return log(p[0]) - p[0] * x; },
      .draw = [](Parameters p, const Randomness& noise) { return -log(noise.uniform()) / p[0]; },
      .mean = [](Parameters p) { return 1 / p[0]; },
      .variance = [](Parameters p) { return square(1 / p[0]); },
      .divergence = [](Parameters q, Parameters p) { return log(q[0] / p[0]) + p[0] / q[0] - 1; },
      .typical = [](Parameters p) { return 1 / p[0]; },
      .residual = [](Parameters p, const Value& x) { return log(p[0]) + log(x); },
      .tails = [](Parameters p) { return gamma_tails(1, p[0]); }};
  return family.make({positive_parameter("Exponential", "rate", rate)});
}

Distribution Gamma(const Value& concentration, const Value& rate) {
  const auto log_prob = [](Parameters p, const Value& x) {
    return log_power(exact_log(x), p[0] - 1) - p[1] * x - gamma_log_normaliser(p);
  };
  static const Family family{
      .name = "gamma",
      .parameter_names = {"concentration", "rate"},
      .support = Support::positive,
      .defined_at_bounds = true,
      .log_prob = log_prob,
      .draw = [](Parameters p, const Randomness& noise) { return exp(log_draw(p, noise)); },
      .mean = [](Parameters p) { return p[0] / p[1]; },
      .variance = [](Parameters p) { return p[0] / square(p[1]); },
      .divergence = gamma_divergence,
      .typical = [](Parameters p) { return p[0] / p[1]; },
      .residual = [](Parameters p, const Value& x) { return log_residual(p, exact_log(x)); },
      .tails = [](Parameters p) { return gamma_tails(p[0], p[1]); }};
  return family.make({positive_parameter("Gamma", "concentration", concentration),
                      positive_parameter("Gamma", "rate", rate)});
}

Distribution InverseGamma(const Value& concentration, const Value& scale) {
  const auto log_prob = [](Parameters p, const Value& x) {
    return -(p[0] + 1) * exact_log(x) - p[1] / x - gamma_log_normaliser(p);
  };
  const auto variance = [](Parameters p) {
    return blend(greater(p[0], 2), square(p[1] / (p[0] - 1)) / (p[0] - 2), infinity);
  };
  static const Family family{
      .name = "inverse-gamma",
      .parameter_names = {"concentration", "scale"},
      .support = Support::positive,
      .log_prob = log_prob,
      .draw = [](Parameters p, const Randomness& noise) { return exp(-log_draw(p, noise)); },
      .mean = [](Parameters p) { return blend(greater(p[0], 1), p[1] / (p[0] - 1), infinity); },
      .variance = variance,
      .divergence = gamma_divergence,
      .typical = [](Parameters p) { return p[1] / p[0]; },
      .residual = [](Parameters p, const Value& x) { return log_residual(p, -exact_log(x)); },
      .tails = [](Parameters p) { return reciprocal_tails(gamma_tails(p[0], p[1])); }};
  return family.make({positive_parameter("InverseGamma", "concentration", concentration),
                      positive_parameter("InverseGamma", "scale", scale)});
}

Distribution Weibull(const Value& concentration, const Value& scale) {
  const auto draw = [](Parameters p, const Randomness& noise) {
    return p[1] * exp(log(-log(noise.uniform())) / p[0]);
  };
  const auto residual = [](Parameters p, const Value& x) {
    return (log(p[1]) - exact_log(x)) * stop_gradient(p[0]);
  };
  static const Family family{
      .name = "weibull",
      .parameter_names = {"concentration", "scale"},
      .support = Support::positive,
      .defined_at_bounds = true,
      .log_prob = weibull_log_density,
      .draw = draw,
      .mean = [](Parameters p) { return weibull_moment(p, 1); },
      .variance = [](Parameters p) { return weibull_moment(p, 2) - square(weibull_moment(p, 1)); },
      .typical = [](Parameters p) { return p[1]; },
      .residual = residual,
      .tails =
          [](Parameters p) {
            return positive_tails({Law::log_gamma, {1}}, log(p[1]), p[0]);
          }};
  return family.make({positive_parameter("Weibull", "concentration", concentration),
                      positive_parameter("Weibull", "scale", scale)});
}

}  // namespace dubito
