#pragma once

#include <algorithm>
#include <cmath>

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// min(1, exp(log_ratio)). A proposal whose density is NaN or infinite is never accepted.
inline double acceptance_probability(double log_ratio) {
  return std::isfinite(log_ratio) ? std::exp(std::min(log_ratio, 0.0)) : 0;
}

/// Random-walk Metropolis with Gaussian proposals. Warm-up learns their covariance from the chain
/// in windows that double in length (after Haario, Saksman and Tamminen 2001), and tunes their size
/// for the acceptance rate. Both are then fixed, so the draws that are kept are exact.
struct Metropolis {
  static constexpr bool caches_density = true;

  Index warmup = 0;
  double acceptance = 0.234;

  static MemoryNeed memory_need(PositionSize size) {
    return {4 * size.bytes + 4 * size.elements * sizeof(double), 0};
  }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
