#pragma once

#include <span>
#include <vector>

#include "graph/node.h"

namespace dubito {

/// Forests that differ only in their weights, and that no draw changes, become one that each
/// weight multiplies. A table's outcome and novelty read the same trees. Merge duplicates first.
std::vector<Value> share_forests(std::span<const Value> roots);

}  // namespace dubito
