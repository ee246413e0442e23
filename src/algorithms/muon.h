#pragma once

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Filters are [height, width, channels, count].
inline bool holds_filters(const Shape& shape) { return shape.size() == 4; }

/// Muon (Jordan et al. 2024) moves the filters of convolutions for a sampler's first steps. With G
/// their gradient as a matrix [taps, filters]:
///   M = beta M + G;  U S V' = G + beta M;  W += size U V'
/// So every direction learns at one pace, however the inputs are scaled or correlated. The sampler
/// moves all the other parameters, and after those steps it has the filters too.
struct Muon {
  Algorithm sampler;  ///< It takes one gradient a step, and leaves that in the state.
  double rate = 0;
  Index steps = 0;

  /// It rises over a twentieth of the steps, and falls in a line to 0.
  [[nodiscard]] double size(Index step) const;

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const;

  template <class T>
  void init(State<T>& state, const Target<T>& target) const {
    sampler.init(state, target);
    state.extras.emplace_back(state.size());
  }

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;

  [[nodiscard]] LoweredStep lowered() const;
};

}  // namespace dubito::algorithms
