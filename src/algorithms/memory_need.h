#pragma once

#include "algorithms/any_algorithm.h"

namespace dubito {

/// The bytes that an algorithm takes in one chain.
struct MemoryNeed {
  double state = 0;  ///< In its State.
  double step = 0;   ///< Besides, during a step.
};

/// For a position of `size` elements, each of `element_bytes`.
MemoryNeed memory_need(const Algorithm& algorithm, Index size, Index element_bytes);

}  // namespace dubito
