#pragma once

#include "inference/chains/chain.h"

/// What a fit will take, known before it takes any of it.
namespace dubito {

/// Of all the draws that the chains store.
double draw_bytes(const Plan& plan);

/// How the chains are run, as far as that costs memory.
struct Occupancy {
  Index chains = 1;  ///< At once.
  int threads = 1;   ///< For each of them.
  bool checkpoints = false;
};

/// Throws InputError if the chains and their draws would need more memory than there is.
template <class T>
void require_memory_for(const CompiledPlan<T>& compiled, const Occupancy& occupancy);

}  // namespace dubito
