#include "graph/tiling.h"

#include <algorithm>

#include "core/shape.h"
#include "graph/memory_plan.h"
#include "graph/op.h"
#include "kernels/table.h"

namespace dubito {
namespace {

/// The tile of at most `widest` rows that costs the batch least, counting its spare lanes.
Index cheapest_lanes(Index rows, Index widest) {
  constexpr Index overhead = 4;  // Of a tile, in rows.
  const auto cost = [&](Index lanes) { return divide_up(rows, lanes) * (lanes + overhead); };
  Index best = kernels::lane_multiple;
  for (Index lanes = best; lanes <= widest; lanes += kernels::lane_multiple) {
    if (cost(lanes) < cost(best)) best = lanes;
  }
  return best;
}

}  // namespace

Index row_bytes_of(const StagedGraph& graph, Index element_bytes) {
  std::vector<Index> extents;
  extents.reserve(graph.nodes.size());
  for (const StagedNode& node : graph.nodes) {
    extents.push_back(extent_of(type_of(node.value), {.lanes = kernels::lane_multiple}));
  }
  return plan_memory(graph, extents, kernels::lane_multiple).sizes[region::tile] /
         kernels::lane_multiple * element_bytes;
}

Index choose_lanes(Index rows, const GraphCost& demands) {
  constexpr Index first_level_bytes = Index{32} * 1024;
  constexpr Index wide = 128;
  // With no layer to multiply by, a call costs more than its work on 64 rows. So a large batch gets
  // tiles as wide as the first-level cache holds.
  if (!demands.has_layer && rows > wide && demands.row_bytes > 0 &&
      demands.row_bytes * wide <= first_level_bytes) {
    return cheapest_lanes(rows, std::min<Index>(first_level_bytes / demands.row_bytes, 256));
  }
  // Weights that come from memory anew for each tile should serve many rows.
  if (2 * demands.uncached_work > demands.row_work) {
    return round_up(divide_up(rows, divide_up(rows, wide)), kernels::lane_multiple);
  }
  return cheapest_lanes(rows, demands.row_bytes * 64 <= cache_bytes ? 64 : 32);
}

// Few rows leave most lanes of a tile idle, and a tile of a large network leaves the cache.
bool is_faster_in_one_lane(Index rows, const GraphCost& demands) {
  constexpr Index large = 30'000'000;
  return 2 * demands.line_work > demands.row_work &&
         (rows <= few_rows || demands.line_work > large);
}

// Each shard must do enough to repay a thread's waking and its own copy of the sums.
Index choose_shards(Index tiles, Index work, Index sums) {
  constexpr Index most_shards = 16;
  constexpr Index least_work = 1'000'000;
  constexpr Index work_for_each_sum = 100;
  const Index affordable = work / std::max(least_work, work_for_each_sum * sums);
  return std::clamp(affordable, Index{1}, std::min(tiles, most_shards));
}

}  // namespace dubito
