#include "algorithms/gibbs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "dubito/sampler.h"

namespace dubito::algorithms {
namespace {

/// Draws one of the values offered, in proportion to its density: the one whose log density is
/// largest after Gumbel noise is added. If none is possible, the first value stays.
struct GumbelMax {
  double value = 0;
  double best = -std::numeric_limits<double>::infinity();

  void offer(Index candidate, double log_density, Random& random) {
    const double score = log_density - std::log(-std::log(random.uniform()));
    if (!(score > best)) return;
    best = score;
    value = static_cast<double>(candidate);
  }
};

/// Redraws the element at `first`, and for a per-row site its fellows in every other row.
template <class T>
void redraw(const Gibbs::Site& site, Index first, State<T>& state, Target<T>& target,
            const StepContext& context) {
  const Index lines = std::max<Index>(site.rows, 1);
  const auto element = [&](Index line) -> T& {
    return state.position[first + line * site.elements];
  };
  Random random(context.key.with(first).bits());
  std::vector<GumbelMax> lotteries(lines);
  std::vector<double> densities(lines);
  for (Index line = 0; line < lines; ++line) lotteries[line].value = element(line);

  for (Index value = 0; value < site.values; ++value) {
    for (Index line = 0; line < lines; ++line) element(line) = static_cast<T>(value);
    if (site.rows > 0) {
      target.row_densities(state.position, context, densities);
    } else {
      const Density density = target.gradient(state.position, context, {});
      densities[0] = density.log_density;
      if (context.on_gradient != nullptr && std::isfinite(density.log_likelihood))
        (*context.on_gradient)(density);
    }
    for (Index line = 0; line < lines; ++line) {
      lotteries[line].offer(value, densities[line], random);
    }
  }
  for (Index line = 0; line < lines; ++line) element(line) = static_cast<T>(lotteries[line].value);
}

}  // namespace

template <class T>
Density Gibbs::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  Index offset = 0;
  for (const Site& site : sites) {
    for (Index i = 0; i < site.elements; ++i) redraw(site, offset + i, state, target, context);
    offset += site.elements * std::max<Index>(site.rows, 1);
  }
  const Density density = target.gradient(state.position, context, {});
  // Only a choice between whole densities is blurred by their rounding.
  if (std::ranges::count(sites, 0, &Site::rows) > 0) state.statistics.rounding = density.rounding;
  return density;
}

template Density Gibbs::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Gibbs::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
