#include "inference/rate_search.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "dubito/error.h"
#include "inference/chain.h"

namespace dubito {

double lower_rate(double rate) {
  const double exponent = std::floor(std::log10(rate) + 1e-9);
  const double power = std::pow(10.0, -exponent);  // Exact, so the quotients print as they read.
  return rate * power > 2 ? 1 / power : 3 / (10 * power);
}

template <class T>
double search_rate(const Problem<T>& problem, const Recipe& recipe, Key key, int threads,
                   const std::function<void(const Density&)>& after_step) {
  constexpr Index pilot_steps = 300;
  constexpr double lowest = 1e-12;
  constexpr double diverged = std::numeric_limits<double>::infinity();
  std::string last_failure;
  const auto pilot_loss = [&](double rate) {
    try {
      Chain<T> chain(problem, recipe, rate, key, threads);
      double loss = 0;
      for (Index step = 0; step < pilot_steps; ++step) {
        const Density density = chain.advance();
        after_step(density);
        // The prior is left out where it can be: a sound chain's log prior falls as it spreads.
        const double score = problem.rows > 0 ? density.log_likelihood : density.log_density;
        if (2 * step >= pilot_steps) loss -= score;
      }
      return loss;
    } catch (const InferenceError& error) {
      last_failure = error.what();
      return diverged;
    }
  };

  // One rate that fails to improve may only be unlucky, so the search stops at the second.
  double best_rate = 0;
  double best_loss = diverged;
  int misses = 0;
  for (double rate = 1; rate >= lowest && misses < 2; rate = lower_rate(rate)) {
    const double loss = pilot_loss(rate);
    if (loss < best_loss) {
      best_loss = loss;
      best_rate = rate;
      misses = 0;
    } else if (loss != diverged) {
      ++misses;
    }
  }
  if (best_loss == diverged) {
    throw InferenceError(fmt::format(
        "no rate from 1 to {} is stable; the last {}. Standardise the data, or use the method "
        "recast-adaptive.",
        lowest, last_failure));
  }
  // The loss grows sharper as the fit improves, so a step that lasts needs a margin.
  return recipe.decays ? best_rate : lower_rate(best_rate);
}

template double search_rate(const Problem<float>&, const Recipe&, Key, int,
                            const std::function<void(const Density&)>&);
template double search_rate(const Problem<double>&, const Recipe&, Key, int,
                            const std::function<void(const Density&)>&);

}  // namespace dubito
