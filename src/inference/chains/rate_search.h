#pragma once

#include <functional>
#include <vector>

#include "inference/chains/chain.h"

namespace dubito {

/// The next rate down the ladder 1, 0.3, 0.1, 0.03, ...
double lower_rate(double rate);

/// Gives a pilot's loss, by running it or from memory. The pilots always come in the same order.
using Pilots = std::function<double(const std::function<double()>& run)>;

/// A rate for each block: its recipe's, or else the result of a short pilot chain at each rate down
/// the ladder until the loss stops improving, with the other blocks held at their start.
/// `after_step` may throw to stop the search. Throws InferenceError if no rate is stable.
template <class T>
std::vector<double> choose_rates(const CompiledPlan<T>& compiled, int threads,
                                 const GradientCallback& after_step, const Pilots& pilots);

}  // namespace dubito
