#pragma once

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Microcanonical Langevin Monte Carlo (Robnik, De Luca, Silverstein and Seljak 2023). The position
/// moves at a constant speed, in a direction u that the gradient g and a little noise turn:
///   d theta = u dt,   du = (1 - u u') g / (d - 1) dt + noise.
/// Nothing is accepted or rejected. Warm-up chooses a step that keeps the energy's error small,
/// and the bias with it. Every step, of either stage, costs one gradient of all the rows.
struct Mclmc {
  static constexpr bool caches_density = true;

  Index ensemble_steps = 0;  ///< The first steps are passes of Adam (Sommer et al. 2025).
  Index warmup = 0;          ///< Those, and at least one more.
  double energy_error = 0;   ///< The mean square to tune for, in one step and for each element.

  static MemoryNeed memory_need(PositionSize size) { return size.vectors(12); }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
