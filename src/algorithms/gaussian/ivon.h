#pragma once

#include <algorithm>

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Improved variational online Newton (Shen et al. 2024), which fits Normal(m, T / P) to each
/// element. With g the gradient of the log density at a draw m + sigma * z, and a = -g z / sigma
/// an estimate of the curvature:
///   P += rho (a - P) + rho^2 (a - P)^2 / (2 P);   m += rate * (moving mean of g) / P.
/// The position is m, until each of the last steps moves it to a draw.
///
/// The paper's first P and its rho are tuned by hand. Here an optimiser takes the steps of warm-up,
/// and P starts at the Fisher information that its last gradients show.
struct Ivon {
  Algorithm optimiser;
  double rate = 0;
  double temperature = 1;
  double forgetting = 0;  ///< The most that rho may be. It decays to zero, as the rate does.
  Index warmup = 0;
  Index first_draw = 0;
  bool stops_early = false;  ///< Warm-up may end at any step, so it always keeps up the Fisher.

  /// With so many batches in a pass, an estimate's variance is about batches / T times P^2.
  [[nodiscard]] double rho(double batches) const {
    return std::min(forgetting, 0.1 * temperature / batches);
  }

  /// The sum of rho over the steps, which is the most that log P can fall.
  [[nodiscard]] double forgotten(double batches) const {
    return rho(batches) * static_cast<double>(first_draw - warmup) / 2;
  }

  static MemoryNeed memory_need(PositionSize size) { return size.vectors(11); }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
