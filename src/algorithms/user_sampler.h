#pragma once

#include "algorithms/algorithm.h"
#include "dubito/sampler.h"

namespace dubito::algorithms {

/// Runs a sampler written against the public header, which works in double whatever T is.
struct UserSampler {
  static constexpr bool caches_density = true;  // It may.

  Sampler sampler;
  Index warmup = 0;

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
