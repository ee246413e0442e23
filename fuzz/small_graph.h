#pragma once

#include <algorithm>
#include <span>

#include "graph/node.h"
#include "graph/passes.h"

namespace dubito {

/// Whether running it is quick. A sound file may be as slow as it likes, which is no finding.
inline bool is_small(std::span<const Value> roots) {
  return std::ranges::all_of(topological_order(roots),
                             [](const Value& value) { return type_of(value).size() <= 2000; });
}

}  // namespace dubito
