// The beta distribution and the Dirichlet. Both draw normalised gammas, in logarithms, so that a
// small concentration underflows nowhere.

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Value log_beta(Parameters p) { return lgamma(p[0]) + lgamma(p[1]) - lgamma(p[0] + p[1]); }

Value beta_log_density(Parameters p, const Value& x) {
  return log_power(exact_log(x), p[0] - 1) + log_power(exact_log_complement(x), p[1] - 1) -
         log_beta(p);
}

Value beta_draw(Parameters p, const Randomness& noise) {
  return sigmoid(noise.log_gamma(p[0]) - noise.branch("beta").log_gamma(p[1]));
}

Value beta_divergence(Parameters q, Parameters p) {
  const Value whole = digamma(q[0] + q[1]);
  return (q[0] - p[0]) * (digamma(q[0]) - whole) + (q[1] - p[1]) * (digamma(q[1]) - whole) +
         log_beta(p) - log_beta(q);
}

/// The variance of the share that `part` has of `whole`.
Value share_variance(const Value& part, const Value& whole) {
  return part * (whole - part) / (square(whole) * (whole + 1));
}

Value total_of(Parameters p) { return with_unit_axis(sum(p[0], -1)); }

Value dirichlet_log_normaliser(Parameters p) {
  return sum(lgamma(p[0]), -1) - lgamma(sum(p[0], -1));
}

Value dirichlet_log_density(Parameters p, const Value& x) {
  return sum(log_power(exact_log(x), p[0] - 1), -1) - dirichlet_log_normaliser(p);
}

Value dirichlet_draw(Parameters p, const Randomness& noise) {
  return exp(log_softmax(noise.log_gamma(p[0])));
}

Value dirichlet_divergence(Parameters q, Parameters p) {
  return sum((q[0] - p[0]) * (digamma(q[0]) - digamma(total_of(q))), -1) +
         dirichlet_log_normaliser(p) - dirichlet_log_normaliser(q);
}

Bounds unit_interval(Parameters /*parameters*/) { return {0, 1}; }

}  // namespace

Distribution Beta(const Value& alpha, const Value& beta) {
  static const Family family{
      .name = "beta",
      .parameter_names = {"alpha", "beta"},
      .support = Support::interval,
      .defined_at_bounds = true,
      .bounds = unit_interval,
      .log_prob = beta_log_density,
      .draw = beta_draw,
      .mean = [](Parameters p) { return p[0] / (p[0] + p[1]); },
      .variance = [](Parameters p) { return share_variance(p[0], p[0] + p[1]); },
      .divergence = beta_divergence,
      .tails = [](Parameters p) { return interval_tails(0, 1, p[0], p[1]); }};
  return family.make(
      {positive_parameter("Beta", "alpha", alpha), positive_parameter("Beta", "beta", beta)});
}

Distribution Dirichlet(const Value& concentration) {
  static const Family family{
      .name = "dirichlet",
      .parameter_names = {"concentration"},
      .parameter_axes = {1},
      .event_shape = [](Parameters p) { return Shape{p[0].shape().back()}; },
      .support = Support::simplex,
      .defined_at_bounds = true,
      .log_prob = dirichlet_log_density,
      .draw = dirichlet_draw,
      .mean = [](Parameters p) { return p[0] / total_of(p); },
      .variance = [](Parameters p) { return share_variance(p[0], total_of(p)); },
      .divergence = dirichlet_divergence};
  if (concentration.shape().empty() || concentration.shape().back() < 2) {
    fail("Dirichlet: the concentration has shape {}, but must be a vector of at least 2.",
         to_string(concentration.shape()));
  }
  return family.make({positive_parameter("Dirichlet", "concentration", concentration)});
}

}  // namespace dubito
