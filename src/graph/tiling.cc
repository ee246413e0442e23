#include "graph/tiling.h"

#include <algorithm>
#include <cstdlib>

#include "core/shape.h"
#include "graph/memory_plan.h"
#include "graph/op.h"
#include "kernels/table.h"

namespace dubito {
namespace {

/// Splits the batch into near-equal tiles of at most `widest` rows.
Index even_lanes(Index rows, Index widest) {
  return round_up(divide_up(rows, divide_up(rows, widest)), kernels::lane_multiple);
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

Index choose_lanes(Index rows, const Demands& demands) {
  if (const char* forced = std::getenv("LANES")) return std::atoi(forced);
  constexpr Index first_level_bytes = Index{32} * 1024;
  constexpr Index wide = 128;
  // With no layer to multiply by, a call costs more than its work on 64 rows. So a large batch gets
  // tiles as wide as the first-level cache holds.
  if (!demands.has_layer && rows > wide && demands.row_bytes > 0 &&
      demands.row_bytes * wide <= first_level_bytes) {
    return even_lanes(rows, std::min<Index>(first_level_bytes / demands.row_bytes, 256));
  }
  // Weights that come from memory anew for each tile should serve many rows.
  if (2 * demands.uncached_work > demands.row_work) return even_lanes(rows, wide);
  return even_lanes(rows, demands.row_bytes * 64 <= cache_bytes ? 64 : 32);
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
