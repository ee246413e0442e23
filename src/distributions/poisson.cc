// Counts with no upper bound. Both keep their mean as its logarithm.

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "distributions/tails.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

Bounds from_zero(Parameters /*parameters*/) { return {0}; }

Value mean_of(Parameters p) { return exp(p[0]); }

Value poisson_divergence(Parameters q, Parameters p) {
  return mean_of(q) * (q[0] - p[0] - 1) + mean_of(p);
}

Value log_mean_residual(Parameters p, const Value& information, const Value& x) {
  return weighted(stop_gradient(sqrt(information)), p[0]) + 0 * x;
}

Value negative_binomial_log_density(Parameters p, const Value& x) {
  const Value& concentration = p[1];
  const Value log_odds = p[0] - log(concentration);
  return lgamma(x + concentration) - lgamma(concentration) - lgamma(x + 1) -
         weighted(x, softplus(-log_odds)) - concentration * softplus(log_odds);
}

/// A Poisson whose rate is a gamma draw.
Value negative_binomial_draw(Parameters p, const Randomness& noise) {
  const Value rate = exp(p[0] - log(p[1]) + noise.branch("rate").log_gamma(p[1]));
  return poisson_quantile(rate, noise.uniform());
}

TailMasses negative_binomial_tails(Parameters p) {
  const Value log_odds = p[0] - log(p[1]);
  return count_tails({Law::negative_binomial, {log_odds, p[1]}}, 1 + exp(log_odds));
}

}  // namespace

Distribution Poisson(const Value& rate) {
  static const Family family{
      .name = "poisson",
      .parameter_names = {"log_rate"},
      .support = Support::counts,
      .bounds = from_zero,
      .log_prob = [](Parameters p,
                     const Value& x) { return weighted(x, p[0]) - mean_of(p) - lgamma(x + 1); },
      .draw = [](Parameters p,
                 const Randomness& noise) { return poisson_quantile(mean_of(p), noise.uniform()); },
      .reparameterised = false,
      .mean = mean_of,
      .variance = mean_of,
      .divergence = poisson_divergence,
      .residual = [](Parameters p, const Value& x) { return log_mean_residual(p, mean_of(p), x); },
      .tails =
          [](Parameters p) {
            return count_tails({Law::poisson, {p[0]}}, 1);
          }};
  return family.make({log_of_positive("Poisson", "rate", rate)});
}

Distribution NegativeBinomial(const Value& mean, const Value& concentration) {
  const auto residual = [](Parameters p, const Value& x) {
    return log_mean_residual(p, 1 / (exp(-p[0]) + 1 / p[1]), x);
  };
  static const Family family{
      .name = "negative-binomial",
      .parameter_names = {"log_mean", "concentration"},
      .support = Support::counts,
      .bounds = from_zero,
      .log_prob = negative_binomial_log_density,
      .draw = negative_binomial_draw,
      .reparameterised = false,
      .mean = mean_of,
      .variance = [](Parameters p) { return mean_of(p) + square(mean_of(p)) / p[1]; },
      .residual = residual,
      .tails = negative_binomial_tails};
  return family.make({log_of_positive("NegativeBinomial", "mean", mean),
                      positive_parameter("NegativeBinomial", "concentration", concentration)});
}

}  // namespace dubito
