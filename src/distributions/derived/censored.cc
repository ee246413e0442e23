// A value on a bound stands for all that lies beyond it, and has that probability.

#include <cmath>

#include "core/fail.h"
#include "distributions/arguments.h"
#include "distributions/derived/derived.h"
#include "distributions/products.h"
#include "distributions/support.h"
#include "distributions/tails.h"

namespace dubito {
namespace {

struct Censoring : Bounded {
  /// A value and its bound may differ by a rounding, if only one of them was in float32.
  [[nodiscard]] Value snapped(Parameters p, Value x) const {
    if (is_discrete(base->support)) return x;
    for (const Value& bound : {lower(p), upper(p)})
      x = blend(abs(x - bound) < 0x1p-24 * abs(x), bound, x);
    return x;
  }

  [[nodiscard]] Value log_prob(Parameters p, const Value& given) const {
    const Value x = snapped(p, given);
    const Value high = x >= upper(p);
    const Value low = x <= lower(p);
    const Value point = blend(high, just_below(upper(p)), blend(low, lower(p), no_bound));
    const Value density =
        where(high + low, base->tails(inner(p)).log_mass(point, high), base->log_prob(inner(p), x));
    return restricted(density, within({lower(p), upper(p)}, x));
  }

  [[nodiscard]] Value draw(Parameters p, const Randomness& noise) const {
    return clamped(p, base->draw(inner(p), noise));
  }

  [[nodiscard]] Value allows(Parameters p, const Value& given) const {
    const Value x = snapped(p, given);
    const Value on_bound = equal(x, lower(p)) + equal(x, upper(p));
    return (base_allows(p, x) + on_bound > 0) * within(bounds(p), x);
  }

  /// The mean of f(X), given what that is between the bounds.
  template <class Function>
  [[nodiscard]] Value average(Parameters p, const Value& between, const Function& f) const {
    const TailMasses all = base->tails(inner(p));
    return weighted(exp(all.log_mass(just_below(lower(p)), 0)), f(lower(p))) +
           weighted(exp(all.log_mass(upper(p), 1)), f(upper(p))) +
           weighted(exp(log_mass_within(whole(p), lower(p), upper(p))), between);
  }

  [[nodiscard]] Distribution middle(Parameters p) const {
    return truncated_to(whole(p), lower(p), upper(p));
  }

  [[nodiscard]] Value mean(Parameters p) const {
    return average(p, middle(p).mean(), std::identity());
  }

  [[nodiscard]] Value variance(Parameters p) const {
    const auto squared_error = [centre = mean(p)](const Value& x) { return square(x - centre); };
    return average(p, middle(p).variance() + squared_error(middle(p).mean()), squared_error);
  }

  [[nodiscard]] TailMasses tails(Parameters p) const {
    return {[all = base->tails(inner(p)), low = lower(p), high = upper(p)](const Value& x,
                                                                           const Value& above) {
      return all.log_mass(blend(x < low, -no_bound, blend(x >= high, no_bound, x)), above);
    }};
  }
};

}  // namespace

Distribution Censored(const Distribution& distribution, const std::optional<Value>& lower,
                      const std::optional<Value>& upper) {
  Family family = Bounded::form("Censored", distribution, "censored", "censoring");
  const Family& base = Family::of(distribution);
  if (!base.tails) fail("Censored: the {} has no probabilities to censor.", base.name);
  const Value low = lower.value_or(-no_bound);
  const Value high = upper.value_or(no_bound);
  check_range("Censored", low, high, /*may_meet=*/false);
  if (is_discrete(base.support)) {
    for (const Value& bound : {low, high}) {
      check_parameter("Censored", "bound", bound, "a whole number, as the draws are",
                      [](double x) { return x == std::floor(x); });
    }
  }
  const Censoring censoring{{&base}};
  family.log_prob = std::bind_front(&Censoring::log_prob, censoring);
  family.draw = std::bind_front(&Censoring::draw, censoring);
  family.mean = std::bind_front(&Censoring::mean, censoring);
  family.variance = std::bind_front(&Censoring::variance, censoring);
  family.tails = std::bind_front(&Censoring::tails, censoring);
  family.allows = std::bind_front(&Censoring::allows, censoring);
  family.has_atoms = !is_discrete(base.support);
  return made_from(std::move(family), distribution, {low, high});
}

}  // namespace dubito
