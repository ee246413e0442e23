#include "algorithms/lbfgs.h"

#include <cmath>
#include <deque>
#include <numeric>
#include <optional>

namespace dubito::algorithms {
namespace {

using Numbers = std::vector<double>;

double inner(const Numbers& a, const Numbers& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Numbers moved(Numbers from, double length, const Numbers& direction) {
  for (std::size_t i = 0; i < from.size(); ++i) from[i] += length * direction[i];
  return from;
}

/// A step, and how much the gradient fell along it.
struct Secant {
  Numbers step;
  Numbers fall;
  double curvature = 0;
};

/// The two-loop recursion.
Numbers newton_direction(const Iterate& here, const std::deque<Secant>& history) {
  Numbers direction = here.gradient;
  Numbers shares(history.size());
  for (std::size_t k = history.size(); k-- > 0;) {
    shares[k] = inner(history[k].step, direction) / history[k].curvature;
    direction = moved(std::move(direction), -shares[k], history[k].fall);
  }
  for (std::size_t i = 0; i < direction.size(); ++i) direction[i] *= here.variances[i];
  for (std::size_t k = 0; k < history.size(); ++k) {
    const double share = shares[k] - inner(history[k].fall, direction) / history[k].curvature;
    direction = moved(std::move(direction), share, history[k].step);
  }
  return direction;
}

/// Armijo's rule. None if no step gains more than rounding does.
std::optional<Iterate> backtrack(const std::function<Iterate(Numbers)>& evaluate,
                                 const Iterate& here, const Numbers& direction) {
  const double slope = inner(here.gradient, direction);
  const double rounding = 1e-14 * (1 + std::abs(here.height));
  for (double length = 1; std::isfinite(slope) && length * slope > rounding; length /= 4) {
    Iterate next = evaluate(moved(here.position, length, direction));
    if (std::isfinite(next.height) && next.height > here.height + 1e-4 * length * slope)
      return next;
  }
  return std::nullopt;
}

/// The gain that the gradient promises if the variances are right.
double promise(const Iterate& here) {
  double total = 0;
  for (std::size_t i = 0; i < here.gradient.size(); ++i) {
    total += here.variances[i] * here.gradient[i] * here.gradient[i] / 2;
  }
  return total;
}

}  // namespace

// Along a ridge the promise is far below the true gain, so it climbs until rounding stops it.
Ascent lbfgs(const std::function<Iterate(Numbers)>& evaluate, Numbers start, Index iterations) {
  constexpr std::size_t memory = 100;
  constexpr double negligible = 0.01;
  Iterate here = evaluate(std::move(start));
  const double first_height = here.height;
  double halfway_height = first_height;
  std::deque<Secant> history;
  Index taken = 0;
  for (; taken < iterations; ++taken) {
    if (taken == iterations / 2) halfway_height = here.height;
    std::optional<Iterate> next = backtrack(evaluate, here, newton_direction(here, history));
    if (!next) {
      if (history.empty()) break;
      history.clear();
      continue;
    }
    Secant secant{.step = moved(next->position, -1, here.position),
                  .fall = moved(here.gradient, -1, next->gradient)};
    secant.curvature = inner(secant.step, secant.fall);
    if (secant.curvature > 0) history.push_back(std::move(secant));
    if (history.size() > memory) history.pop_front();
    here = *std::move(next);
  }
  const bool settled = taken < iterations || here.height - halfway_height < negligible;
  return {.end = here,
          .gain = here.height - first_height,
          .converged = settled && promise(here) < negligible};
}

}  // namespace dubito::algorithms
