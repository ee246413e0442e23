#pragma once

#include <span>
#include <vector>

#include "dubito/value.h"

namespace dubito {

/// The derivatives of a global scalar by each of `targets`, by reverse accumulation. They are
/// more nodes of the same graph.
std::vector<Value> gradients(const Value& objective, std::span<const Value> targets);

}  // namespace dubito
