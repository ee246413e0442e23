#pragma once

#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// For each lag below `length`, the sum of x[i] x[i + lag] within sequences of that length, which
/// are laid end to end. It takes time n log n.
std::vector<double> lagged_products(std::span<const double> sequences, Index length);

}  // namespace dubito
