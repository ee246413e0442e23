#pragma once

#include <span>
#include <vector>

#include "graph/op.h"
#include "graph/passes.h"

namespace dubito {

/// The first-order change in each root when the variables named in `steps` change by those values,
/// by forward accumulation. Each has its root's type, and is none if no step reaches that root.
/// The graph must not have been fused.
std::vector<Tangent> tangents(std::span<const Value> roots, const Bindings& steps);

}  // namespace dubito
