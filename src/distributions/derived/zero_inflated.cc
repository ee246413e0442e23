// A mixture of 0 and a distribution, with the logit of the zero's weight as its last parameter. A
// hurdle is the same, once the distribution has lost its own zeros.

#include "core/fail.h"
#include "distributions/arguments.h"
#include "distributions/derived/derived.h"
#include "distributions/products.h"
#include "distributions/support.h"
#include "distributions/tails.h"

namespace dubito {
namespace {

Distribution inflated(std::string_view who, const Value& log_odds, const Distribution& rest);

struct Inflation {
  const Family* base;

  [[nodiscard]] static Parameters inner(Parameters p) { return p.first(p.size() - 1); }

  [[nodiscard]] Distribution rest(Parameters p) const {
    return base->make({p.begin(), p.end() - 1});
  }

  /// The log probability of an event, given 1 if 0 is in it, and its log probability otherwise.
  [[nodiscard]] static Value mixed(const Value& log_odds, const Value& has_zero,
                                   const Value& otherwise) {
    return log_add_exp(log(has_zero) - softplus(-log_odds), otherwise - softplus(log_odds));
  }

  [[nodiscard]] Value log_prob(Parameters p, const Value& x) const {
    const Value zero = equal(x, 0);
    const Value own = base->log_prob(inner(p), x);
    if (is_discrete(base->support)) return mixed(p.back(), zero, own);
    const Value at_zero = base->has_atoms ? mixed(p.back(), 1, zero_mass(p)) : -softplus(-p.back());
    return where(zero, at_zero, own - softplus(p.back()));
  }

  [[nodiscard]] Value zero_mass(Parameters p) const { return log_mass_within(rest(p), 0, 0); }

  [[nodiscard]] Value draw(Parameters p, const Randomness& noise) const {
    const Value zero = draw_from(Bernoulli(sigmoid(p.back())), noise.stream + ":zero", noise.type);
    return where_positive(base->draw(inner(p), noise), 1 - zero) + 0 * zero;
  }

  [[nodiscard]] Value mean(Parameters p) const {
    return weighted(sigmoid(-p.back()), rest(p).mean());
  }

  [[nodiscard]] Value variance(Parameters p) const {
    return weighted(sigmoid(-p.back()),
                    rest(p).variance() + sigmoid(p.back()) * square(rest(p).mean()));
  }

  [[nodiscard]] Bounds bounds(Parameters p) const {
    Bounds own = base->bounds(inner(p));
    if (own.upper) own.upper = maximum(*own.upper, 0);
    return {minimum(own.lower, 0), own.upper};
  }

  [[nodiscard]] Value allows(Parameters p, const Value& x) const {
    return maximum(equal(x, 0), each_in_support(*base, inner(p), x).value_or(1));
  }

  [[nodiscard]] TailMasses tails(Parameters p) const {
    return {[all = base->tails(inner(p)), log_odds = p.back()](const Value& x, const Value& above) {
      return mixed(log_odds, equal(x < 0, above), all.log_mass(x, above));
    }};
  }

  [[nodiscard]] Distribution truncated(Parameters p, const Value& lower, const Value& upper) const {
    const Value log_odds =
        p.back() + log(within({lower, upper}, 0)) - log_mass_within(rest(p), lower, upper);
    return inflated("Truncated", log_odds, truncated_to(rest(p), lower, upper));
  }
};

Distribution inflated(std::string_view who, const Value& log_odds, const Distribution& rest) {
  Family family = form_of(who, rest, "zero-inflated", {"zero_logit"});
  const Family& base = Family::of(rest);
  if (!base.tails) fail("{}: the {} has no probabilities to scale.", who, base.name);
  const Inflation inflation{&base};
  if (base.bounds) family.bounds = std::bind_front(&Inflation::bounds, inflation);
  family.log_prob = std::bind_front(&Inflation::log_prob, inflation);
  family.draw = std::bind_front(&Inflation::draw, inflation);
  family.reparameterised = false;
  family.mean = std::bind_front(&Inflation::mean, inflation);
  family.variance = std::bind_front(&Inflation::variance, inflation);
  family.tails = std::bind_front(&Inflation::tails, inflation);
  family.truncated = std::bind_front(&Inflation::truncated, inflation);
  family.allows = std::bind_front(&Inflation::allows, inflation);
  family.requirement = [inflation](Parameters p) {
    return "0, or " + describe_support(inflation.rest(p));
  };
  family.has_atoms = !is_discrete(base.support);
  return made_from(std::move(family), rest, {log_odds});
}

}  // namespace

Distribution ZeroInflated(const Value& probability, const Distribution& distribution) {
  return inflated("ZeroInflated", checked_logit("ZeroInflated", probability), distribution);
}

Distribution Hurdle(const Value& probability, const Distribution& distribution) {
  const Family& base = Family::of(distribution);
  if (base.has_atoms) {
    fail("Hurdle: the {} has point masses of its own. Put the hurdle inside it.", base.name);
  }
  const bool has_zeros = is_discrete(base.support) && event_shape(distribution).empty();
  return inflated("Hurdle", checked_logit("Hurdle", probability),
                  has_zeros ? Truncated(distribution, 1) : distribution);
}

}  // namespace dubito
