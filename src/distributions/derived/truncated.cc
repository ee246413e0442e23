// The density is divided by the mass of the range. Only plain families get a truncated one: those
// that are derived from another pass the bounds on to it.

#include "core/fail.h"
#include "distributions/arguments.h"
#include "distributions/derived/derived.h"
#include "distributions/support.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

struct Truncation : Bounded {
  [[nodiscard]] Value log_mass(Parameters p) const {
    return log_mass_within(whole(p), lower(p), upper(p));
  }

  /// A flat prior stays improper, and gains no normaliser.
  [[nodiscard]] Value log_prob(Parameters p, const Value& x) const {
    const Value density = base->log_prob(inner(p), x) - (base->tails ? log_mass(p) : 0);
    return restricted(density, within({lower(p), upper(p)}, x));
  }

  [[nodiscard]] Value draw(Parameters p, const Randomness& noise) const {
    return truncated_quantile(*base, p, logit(noise.uniform()));
  }

  [[nodiscard]] Value typical(Parameters p) const {
    return is_discrete(base->support) ? bounds(p).lower : truncated_quantile(*base, p, 0);
  }

  [[nodiscard]] Value allows(Parameters p, const Value& x) const {
    return base_allows(p, x) * within({lower(p), upper(p)}, x);
  }

  [[nodiscard]] TailMasses tails(Parameters p) const {
    return {[all = base->tails(inner(p)), start = just_below(lower(p)), end = upper(p),
             total = log_mass(p)](const Value& x, const Value& above) {
      const Value cut = minimum(maximum(x, start), end);
      return log_mass_between(all, blend(above, cut, start), blend(above, end, cut)) - total;
    }};
  }

  [[nodiscard]] Distribution narrowed(Parameters p, const Value& low, const Value& high) const {
    return truncated_to(whole(p), maximum(lower(p), low), minimum(upper(p), high));
  }
};

/// The whole numbers that bound the same counts.
Bounds whole_range(const Distribution& distribution, const Value& lower, const Value& upper) {
  if (!is_discrete(distribution.support())) return {lower, upper};
  return {-floor(-lower), floor(upper)};
}

}  // namespace

Value log_mass_within(const Distribution& distribution, const Value& lower, const Value& upper) {
  const Family& family = Family::of(distribution);
  return log_mass_between(family.tails(Family::parameters_of(distribution)),
                          Bounded{&family}.just_below(lower), upper);
}

// Both the mass below the point and that above it are sums, so neither loses digits.
Value truncated_quantile(const Family& base, Parameters p, const Value& log_odds) {
  const Truncation cut{{&base}};
  const TailMasses tails = base.tails(Bounded::inner(p));
  const Value mass = cut.log_mass(p);
  const Value below =
      log_add_exp(tails.log_mass(cut.just_below(Bounded::lower(p)), 0), mass - softplus(-log_odds));
  const Value above = log_add_exp(tails.log_mass(Bounded::upper(p), 1), mass - softplus(log_odds));
  return Bounded::clamped(p, tails.quantile(below - above));
}

Distribution truncated_to(const Distribution& distribution, const Value& lower,
                          const Value& upper) {
  const Family& base = Family::of(distribution);
  if (base.truncated) return base.truncated(Family::parameters_of(distribution), lower, upper);
  Family family = Bounded::form("Truncated", distribution, "truncated", "truncation");
  if (base.base != nullptr || (base.draw && !base.tails)) {
    fail("Truncated: cannot truncate the {}.{}", base.name,
         base.name.starts_with("censored") ? " Truncate first, and censor the result." : "");
  }
  const Truncation cut{{&base}};
  family.log_prob = std::bind_front(&Truncation::log_prob, cut);
  family.allows = std::bind_front(&Truncation::allows, cut);
  family.truncated = std::bind_front(&Truncation::narrowed, cut);
  if (base.tails) {
    family.draw = std::bind_front(&Truncation::draw, cut);
    family.mean = [&base](Parameters p) { return truncated_moments(base, p).mean; };
    family.variance = [&base](Parameters p) { return truncated_moments(base, p).variance; };
    family.typical = std::bind_front(&Truncation::typical, cut);
    family.tails = std::bind_front(&Truncation::tails, cut);
  }
  return made_from(std::move(family), distribution, {lower, upper});
}

Distribution Truncated(const Distribution& distribution, const std::optional<Value>& lower,
                       const std::optional<Value>& upper) {
  const Bounds range =
      whole_range(distribution, lower.value_or(-no_bound), upper.value_or(no_bound));
  check_range("Truncated", range.lower, *range.upper, is_discrete(distribution.support()));
  Distribution result = truncated_to(distribution, range.lower, *range.upper);
  if (Family::of(distribution).tails) {
    check_parameter("Truncated", "log probability of the range",
                    log_mass_within(distribution, range.lower, *range.upper),
                    "finite: the bounds must take in part of the support",
                    [](double x) { return x > -no_bound; });
  }
  return result;
}

}  // namespace dubito
