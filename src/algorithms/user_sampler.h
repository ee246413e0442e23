#pragma once

#include "algorithms/algorithm.h"
#include "dubito/sampler.h"

namespace dubito::algorithms {

/// Runs a sampler written against the public header, which works in double whatever T is.
struct UserSampler {
  static constexpr bool caches_density = true;  // It may.
  static constexpr bool resizes_scalars = true;

  Sampler sampler;
  Index warmup = 0;

  static MemoryNeed memory_need(PositionSize size) { return size.vectors(3, 2); }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
