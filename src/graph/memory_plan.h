#pragma once

#include <array>
#include <span>
#include <vector>

#include "graph/frame.h"
#include "graph/stages.h"

namespace dubito {

/// The regions that a Location names. Global variable i is region first_variable + i: it is read
/// where its owner keeps it. So are the large constants, whose regions follow.
namespace region {
inline constexpr Index shared = 0;  ///< Global values.
inline constexpr Index tile = 1;    ///< Per-row values; each worker has its own.
inline constexpr Index sums = 2;    ///< Sums over rows; each shard has its own.

/// What the load stage makes. It has its offsets in the tile, and is the tile's own memory unless
/// the executor has kept a copy.
inline constexpr Index loaded = 3;
inline constexpr Index first_variable = 4;
}  // namespace region

struct MemoryPlan {
  std::vector<Location> locations;                    ///< For each node.
  std::array<Index, region::first_variable> sizes{};  ///< In elements.
};

/// Gives node i room for extents[i] elements, on a cache line. Values that are never live
/// together share memory, so that a tile's work stays in cache. A constant of no extent is read
/// in place.
MemoryPlan plan_memory(const StagedGraph& graph, std::span<const Index> extents, Index lanes);

}  // namespace dubito
