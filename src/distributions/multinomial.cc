#include "core/fail.h"
#include "core/shape.h"
#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/products.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

Value multinomial_log_density(Parameters p, const Value& x) {
  return lgamma(p[0] + 1) + sum(weighted(x, log_softmax(p[1])) - lgamma(x + 1), -1);
}

/// Each class but the last takes a binomial share of the trials that are left.
Value multinomial_draw(Parameters p, const Randomness& noise) {
  const Index last = p[1].shape().back() - 1;
  const Value weights = softmax(p[1]);
  const Value log_odds = log(slice(weights, 0, last)) - log(remaining_sum(slice(weights, 1, last)));
  const Value uniform = noise.uniform();
  Value left = with_unit_axis(p[0]);
  std::vector<Value> counts;
  for (Index k = 0; k < last; ++k) {
    // With nothing left the odds may be 0 / 0.
    const Value own_odds = where_positive(slice(log_odds, k, 1), left);
    counts.push_back(binomial_quantile(left, own_odds, slice(uniform, k, 1)));
    left = left - counts.back();
  }
  counts.push_back(left);
  return concatenate(counts);
}

Value multinomial_mean(Parameters p) { return with_unit_axis(p[0]) * softmax(p[1]); }

Value multinomial_allows(Parameters p, const Value& x) {
  return is_whole(x) * (x >= 0) * with_unit_axis(equal(sum(x, -1), p[0]));
}

}  // namespace

Distribution Multinomial(const Value& trials, const Value& logits) {
  static const Family family{
      .name = "multinomial",
      .parameter_names = {"trials", "logits"},
      .parameter_axes = {0, 1},
      .event_shape = [](Parameters p) { return Shape{p[1].shape().back()}; },
      .support = Support::counts,
      .bounds = [](Parameters /*p*/) { return Bounds{0}; },
      .log_prob = multinomial_log_density,
      .draw = multinomial_draw,
      .reparameterised = false,
      .mean = multinomial_mean,
      .variance = [](Parameters p) { return multinomial_mean(p) * (1 - softmax(p[1])); },
      .allows = multinomial_allows,
      .requirement = [](Parameters /*p*/) { return "one of counts that sum to the trials"; }};
  if (logits.shape().empty() || logits.shape().back() < 2) {
    fail("Multinomial: the logits have shape {}, but must be a vector of at least 2.",
         to_string(logits.shape()));
  }
  return family.make({checked_trials("Multinomial", trials), logits});
}

}  // namespace dubito
