#include "distributions/tails.h"

#include <numbers>

#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

struct Standardising {
  Value lower;  ///< Of the support.
  Value upper;
  Value inner;  ///< Any point within it.
  std::function<Value(const Value&)> forward;
  std::function<Value(const Value&)> back;
};

TailMasses tails_through(const LawOfValues& law, const Standardising& map) {
  // The map never meets a point outside the support, where its slopes would not be finite.
  const auto log_mass = [=](const Value& x, const Value& above) {
    const Value over = x >= map.upper;
    const Value outside = over + (x <= map.lower);
    const Value standard = map.forward(blend(outside, map.inner, x));
    return law.log_mass(blend(outside, (2 * over - 1) * no_bound, standard), above);
  };
  return {log_mass, [=](const Value& log_odds) { return map.back(law.quantile(log_odds)); }};
}

}  // namespace

TailMasses real_tails(const LawOfValues& law, const Value& location, const Value& scale) {
  return tails_through(
      law, {-no_bound, no_bound, 0, [=](const Value& x) { return (x - location) / scale; },
            [=](const Value& z) { return location + scale * z; }});
}

TailMasses positive_tails(const LawOfValues& law, const Value& log_scale, const Value& power) {
  return tails_through(
      law, {0, no_bound, 1, [=](const Value& x) { return power * (log(x) - log_scale); },
            [=](const Value& t) { return exp(log_scale + t / power); }});
}

TailMasses reciprocal_tails(const TailMasses& tails) {
  const auto log_mass = [=](const Value& x, const Value& above) {
    const Value positive = x > 0;
    return tails.log_mass(blend(positive, 1 / blend(positive, x, 1), no_bound), 1 - above);
  };
  return {log_mass, [=](const Value& log_odds) { return 1 / tails.quantile(-log_odds); }};
}

TailMasses interval_tails(const Value& lower, const Value& upper, const Value& alpha,
                          const Value& beta) {
  return tails_through({Law::logit_beta, {alpha, beta}},
                       {lower, upper, 0.5 * (lower + upper),
                        [=](const Value& x) { return log(x - lower) - log(upper - x); },
                        [=](const Value& t) { return lower + (upper - lower) * sigmoid(t); }});
}

TailMasses count_tails(const LawOfValues& law, const Value& linear, const Value& quadratic) {
  return {std::bind_front(&LawOfValues::log_mass, law),
          std::bind_front(&LawOfValues::quantile, law), std::pair(linear, quadratic)};
}

Value log_mass_between(const TailMasses& tails, const Value& lower, const Value& upper) {
  if (is_always(upper, no_bound)) return tails.log_mass(lower, 1);
  if (is_always(lower, -no_bound)) return tails.log_mass(upper, 0);
  const Value above = tails.log_mass(lower, 0) > -std::numbers::ln2;
  const Value whole = tails.log_mass(blend(above, lower, upper), above);
  const Value beyond = tails.log_mass(blend(above, upper, lower), above);
  return whole + log(-expm1(minimum(beyond - maximum(whole, -1e30), 0)));
}

bool is_always(const Value& value, double number) {
  const std::optional<Tensor> numbers = known_numbers(value);
  for (Index i = 0; numbers && i < numbers->size(); ++i) {
    if ((*numbers)[i] != number) return false;
  }
  return numbers.has_value();
}

Value log_total(const Value& terms) {
  const Value shift = stop_gradient(maximum(max(terms, -1), -1e30));
  return shift + log(sum(exp(terms - with_unit_axis(shift)), -1));
}

}  // namespace dubito
