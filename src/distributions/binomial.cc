// Successes in one trial or in several. Both keep their probability as its logit.

#include <cmath>

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "graph/op.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// A probability that is neither a constant nor a sigmoid is kept off each end, so that one
/// which reaches 0 or 1 still has a gradient.
Value checked_logit(std::string_view who, const Value& probability) {
  check_parameter(who, "probability", probability, "from 0 to 1 (for a logit, pass its sigmoid)",
                  [](double x) { return x >= 0 && x <= 1; });
  if (Node::of(probability).op->name == "sigmoid" || known_numbers(probability)) {
    return logit(probability);
  }
  return log_of_positive(who, "probability", probability) -
         log(1 - probability + underflow_floor());
}

Value trial_variance(const Value& log_odds) { return sigmoid(log_odds) * sigmoid(-log_odds); }

/// Adding zero times the probability lets NaN through.
Value bernoulli_draw(Parameters p, const Randomness& noise) {
  const Value probability = stop_gradient(sigmoid(p[0]));
  return greater(probability, noise.uniform()) + 0 * probability;
}

Value bernoulli_divergence(Parameters q, Parameters p) {
  return weighted(sigmoid(q[0]), softplus(-p[0]) - softplus(-q[0])) +
         weighted(sigmoid(-q[0]), softplus(p[0]) - softplus(q[0]));
}

Value binomial_log_density(Parameters p, const Value& x) {
  const Value failures = p[0] - x;
  const Value log_ways = lgamma(p[0] + 1) - lgamma(x + 1) - lgamma(failures + 1);
  return log_ways - weighted(x, softplus(-p[1])) - weighted(failures, softplus(p[1]));
}

/// The information about the logit is the variance.
Value logit_residual(const Value& trials, const Value& log_odds, const Value& x) {
  return log_odds * stop_gradient(sqrt(trials * trial_variance(log_odds))) + 0 * x;
}

}  // namespace

Distribution Bernoulli(const Value& probability) {
  static const Family family{
      .name = "bernoulli",
      .parameter_names = {"logit"},
      .support = Support::binary,
      .bounds =
          [](Parameters /*p*/) {
            return Bounds{0, 1};
          },
      .log_prob = [](Parameters p, const Value& x) { return -softplus((1 - 2 * x) * p[0]); },
      .draw = bernoulli_draw,
      .reparameterised = false,
      .mean = [](Parameters p) { return sigmoid(p[0]); },
      .variance = [](Parameters p) { return trial_variance(p[0]); },
      .divergence = bernoulli_divergence,
      .residual = [](Parameters p, const Value& x) { return logit_residual(1, p[0], x); }};
  return family.make({checked_logit("Bernoulli", probability)});
}

Distribution Binomial(const Value& trials, const Value& probability) {
  static const Family family{
      .name = "binomial",
      .parameter_names = {"trials", "logit"},
      .support = Support::counts,
      .bounds =
          [](Parameters p) {
            return Bounds{0, p[0]};
          },
      .log_prob = binomial_log_density,
      .draw =
          [](Parameters p, const Randomness& noise) {
            return binomial_quantile(p[0], p[1], noise.uniform());
          },
      .reparameterised = false,
      .mean = [](Parameters p) { return p[0] * sigmoid(p[1]); },
      .variance = [](Parameters p) { return p[0] * trial_variance(p[1]); },
      .residual = [](Parameters p, const Value& x) { return logit_residual(p[0], p[1], x); }};
  check_parameter("Binomial", "number of trials", trials, "a whole number, 0 or more",
                  [](double x) { return x >= 0 && x < 0x1p53 && x == std::floor(x); });
  return family.make({trials, checked_logit("Binomial", probability)});
}

}  // namespace dubito
