#include <numbers>

#include "distributions/derived/derived.h"
#include "distributions/products.h"
#include "distributions/tails.h"

namespace dubito {
namespace {

/// The mean of the quantile function by the tanh-sinh rule (Takahasi and Mori 1974), whose nodes
/// crowd into both tails.
TruncatedMoments by_quadrature(const Family& base, Parameters p) {
  constexpr double spacing = 1.0 / 6;
  constexpr Index each_side = 30;
  const Value rise = exp(spacing * (counting_numbers(2 * each_side + 1) - each_side));
  const Value log_odds = std::numbers::pi / 2 * (rise - 1 / rise);
  const Value weights = softmax(log(rise + 1 / rise) - softplus(log_odds) - softplus(-log_odds));
  std::vector<Value> spread;
  for (const Value& parameter : p) spread.push_back(with_unit_axis(parameter));
  const Value points = truncated_quantile(base, spread, log_odds);
  const Value mean = sum(weights * points, -1);
  const Value variance = sum(weights * square(points - with_unit_axis(mean)), -1);

  // A moment that the base lacks is lacking still, if a heavy tail is left uncut.
  const Bounds range = Bounded{&base}.bounds(p);
  const Value open_below = equal(range.lower, -no_bound);
  const Value open_above = equal(*range.upper, no_bound);
  const auto diverges = [&](const Value& moment) {
    return maximum(open_below, open_above) * (1 - (abs(moment) < no_bound));
  };
  const Value limit = where_positive(no_bound, open_above) - where_positive(no_bound, open_below);
  return {blend(diverges(base.mean(Bounded::inner(p))), limit, mean),
          blend(diverges(base.variance(Bounded::inner(p))), no_bound, variance)};
}

/// With T(k) the Stein kernel times P(k), (k - mean) P(k) = T(k) - T(k + 1), so the sums telescope.
TruncatedMoments by_telescoping(const Family& base, Parameters p) {
  const Bounded cut{&base};
  const Distribution whole = cut.whole(p);
  const std::pair<Value, Value> kernel = *base.tails(Bounded::inner(p)).stein_kernel;
  const Value log_mass = log_mass_within(whole, Bounded::lower(p), Bounded::upper(p));
  const auto term = [&](const Value& k) {
    return weighted(k * (kernel.first - kernel.second * k), exp(whole.log_prob(k) - log_mass));
  };
  // T(0) is 0, as is T at infinity.
  const Bounds range = cut.bounds(p);
  const Value first = range.lower;
  const Value past = where_positive(*range.upper + 1, *range.upper < no_bound);
  const Value centre = whole.mean();
  const Value shift = term(first) - term(past);
  const Value edges = (first - 1 - centre) * term(first) - (past - 1 - centre) * term(past);
  const Value squares =
      (edges + kernel.first * (centre + shift) - kernel.second * centre * (centre + 2 * shift)) /
      (1 + kernel.second);
  return {centre + shift, maximum(squares - square(shift), 0)};
}

}  // namespace

TruncatedMoments truncated_moments(const Family& base, Parameters p) {
  return is_discrete(base.support) ? by_telescoping(base, p) : by_quadrature(base, p);
}

}  // namespace dubito
