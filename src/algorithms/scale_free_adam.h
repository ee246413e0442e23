#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/schedule.h"

namespace dubito::algorithms {

/// Adam, with a step for each element that follows the element's own units. The rate multiplies the
/// longest of three lengths:
///
/// - Starting: 1, as in Adam, for the first few hundred steps.
/// - Travelling: a multiple of the element's size, with which it can grow or shrink exponentially.
///   It fades well before the schedule ends.
/// - Settling: a multiple of the posterior's deviation, as the gradient's own spread reveals it.
struct ScaleFreeAdam {
  double rate = 0;  ///< The first step, as in Adam.
  Schedule schedule{};

  static MemoryNeed memory_need(PositionSize size) { return size.vectors(5); }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
