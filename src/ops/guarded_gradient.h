#pragma once

#include <span>
#include <unordered_set>

#include "graph/op.h"

namespace dubito {

/// Those of a topological order that feed a side of a `where`, at this step of a loop or a later
/// one.
std::unordered_set<const Node*> guarded_nodes(std::span<const Value> order);

/// The gradient of the op that made `y`, for such a node. Where that side is not taken `dy` is 0,
/// and so are the shares, though the slopes there be infinite or NaN.
Cotangents guarded_gradient(const Value& y, const Value& dy);

}  // namespace dubito
