#pragma once

#include <span>

#include "inference/recipe.h"

namespace dubito {

/// What the trajectory that ended in each stored draw was like, under ArviZ's names. Empty unless a
/// Hamiltonian sampler made every draw after warm-up. Among blocks, the first such one's.
Data sample_stats(const Recipe& recipe, std::span<const SamplerStatistics> statistics);

}  // namespace dubito
