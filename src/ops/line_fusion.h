#pragma once

#include <span>
#include <vector>

#include "dubito/value.h"

namespace dubito {

/// For a program of one lane. Element-wise ops and reductions of the last axis treat each line of a
/// large value apart, as in a softmax, a normalisation or an activation however it is spelled. Each
/// group of them becomes one node, which runs it on a few lines at a time in the first-level cache.
/// The result can only be run.
std::vector<Value> fuse_lines(std::span<const Value> roots);

}  // namespace dubito
