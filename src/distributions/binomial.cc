// Successes in one trial or in several. Those with one probability keep it as its logit.

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "distributions/tails.h"
#include "ops/families/noise.h"
#include "ops/internal.h"

namespace dubito {
namespace {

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

Value log_ways(const Value& trials, const Value& x) {
  return lgamma(trials + 1) - lgamma(x + 1) - lgamma(trials - x + 1);
}

Value binomial_log_density(Parameters p, const Value& x) {
  return log_ways(p[0], x) - weighted(x, softplus(-p[1])) - weighted(p[0] - x, softplus(p[1]));
}

Bounds up_to_trials(Parameters p) { return {0, p[0]}; }

TailMasses binomial_tails(const Value& trials, const Value& log_odds) {
  return count_tails({Law::binomial, {log_odds, trials}}, sigmoid(-log_odds));
}

/// log(a (a + 1) ... (a + count - 1))
Value log_rising(const Value& a, const Value& count) { return lgamma(a + count) - lgamma(a); }

Value beta_binomial_log_density(Parameters p, const Value& x) {
  return log_ways(p[0], x) + log_rising(p[1], x) + log_rising(p[2], p[0] - x) -
         log_rising(p[1] + p[2], p[0]);
}

Value beta_binomial_draw(Parameters p, const Randomness& noise) {
  const Value log_odds =
      noise.branch("alpha").log_gamma(p[1]) - noise.branch("beta").log_gamma(p[2]);
  return binomial_quantile(p[0], log_odds, noise.uniform());
}

Value beta_binomial_variance(Parameters p) {
  const Value total = p[1] + p[2];
  return p[0] * (p[1] / total) * (p[2] / total) * (total + p[0]) / (total + 1);
}

TailMasses beta_binomial_tails(Parameters p) {
  const Value total = p[1] + p[2];
  return count_tails({Law::beta_binomial, {p[1], p[2], p[0]}}, (p[0] + p[2]) / total, 1 / total);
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
      .residual = [](Parameters p, const Value& x) { return logit_residual(1, p[0], x); },
      .tails = [](Parameters p) { return binomial_tails(1, p[0]); }};
  return family.make({checked_logit("Bernoulli", probability)});
}

Distribution Binomial(const Value& trials, const Value& probability) {
  static const Family family{
      .name = "binomial",
      .parameter_names = {"trials", "logit"},
      .support = Support::counts,
      .bounds = up_to_trials,
      .log_prob = binomial_log_density,
      .draw =
          [](Parameters p, const Randomness& noise) {
            return binomial_quantile(p[0], p[1], noise.uniform());
          },
      .reparameterised = false,
      .mean = [](Parameters p) { return p[0] * sigmoid(p[1]); },
      .variance = [](Parameters p) { return p[0] * trial_variance(p[1]); },
      .residual = [](Parameters p, const Value& x) { return logit_residual(p[0], p[1], x); },
      .tails = [](Parameters p) { return binomial_tails(p[0], p[1]); }};
  return family.make({checked_trials("Binomial", trials), checked_logit("Binomial", probability)});
}

Distribution BetaBinomial(const Value& trials, const Value& alpha, const Value& beta) {
  static const Family family{.name = "beta-binomial",
                             .parameter_names = {"trials", "alpha", "beta"},
                             .support = Support::counts,
                             .bounds = up_to_trials,
                             .log_prob = beta_binomial_log_density,
                             .draw = beta_binomial_draw,
                             .reparameterised = false,
                             .mean = [](Parameters p) { return p[0] * p[1] / (p[1] + p[2]); },
                             .variance = beta_binomial_variance,
                             .tails = beta_binomial_tails};
  return family.make({checked_trials("BetaBinomial", trials),
                      positive_parameter("BetaBinomial", "alpha", alpha),
                      positive_parameter("BetaBinomial", "beta", beta)});
}

}  // namespace dubito
