#include "dubito/cumulative.h"

#include "core/fail.h"
#include "distributions/tails.h"
#include "ops/broadcast.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// Applies `formula` to the tails, and broadcasts that against the draws and the points.
template <class Formula>
Value from_tails(std::string_view who, const Distribution& distribution,
                 std::initializer_list<Value> points, const Formula& formula) {
  const Family& family = Family::of(distribution);
  if (!family.tails) {
    fail("{}: the {} has no cumulative probabilities. They need a proper distribution of scalars.",
         who, family.name);
  }
  Type type = draw_type(distribution);
  for (const Value& point : points) type = broadcast_type(who, type, type_of(point));
  return expand(formula(family.tails(Family::parameters_of(distribution))), type);
}

Value log_tail(std::string_view who, const Distribution& distribution, const Value& x, bool above) {
  return from_tails(who, distribution, {x},
                    [&](const TailMasses& tails) { return tails.log_mass(x, above ? 1 : 0); });
}

}  // namespace

Value cdf(const Distribution& distribution, const Value& x) {
  return exp(log_tail("cdf", distribution, x, /*above=*/false));
}

Value log_cdf(const Distribution& distribution, const Value& x) {
  return log_tail("log_cdf", distribution, x, /*above=*/false);
}

Value log_survival(const Distribution& distribution, const Value& x) {
  return log_tail("log_survival", distribution, x, /*above=*/true);
}

Value log_prob_between(const Distribution& distribution, const Value& lower, const Value& upper) {
  return from_tails("log_prob_between", distribution, {lower, upper},
                    [&](const TailMasses& tails) { return log_mass_between(tails, lower, upper); });
}

}  // namespace dubito
