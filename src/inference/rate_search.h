#pragma once

#include <functional>

#include "inference/objective.h"
#include "inference/recipe.h"

namespace dubito {

/// The next rate down the ladder 1, 0.3, 0.1, 0.03, ...
double lower_rate(double rate);

/// Runs a short pilot chain at each rate down the ladder until the loss stops improving.
/// `after_step` may throw to stop the search. Throws InferenceError if no rate is stable.
template <class T>
double search_rate(const Problem<T>& problem, const Recipe& recipe, Key key, int threads,
                   const std::function<void(const Density&)>& after_step);

}  // namespace dubito
