#include "graph/program.h"

#include <algorithm>

#include "core/shape.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "kernels/table.h"

namespace dubito {
namespace {

/// The bytes that one row takes in a tile.
Index row_bytes_of(const StagedGraph& graph, Index element_bytes) {
  std::vector<Index> extents;
  extents.reserve(graph.nodes.size());
  for (const StagedNode& node : graph.nodes) {
    extents.push_back(extent_of(type_of(node.value), {.lanes = kernels::lane_multiple}));
  }
  return plan_memory(graph, extents, kernels::lane_multiple).sizes[region::tile] /
         kernels::lane_multiple * element_bytes;
}

/// Splits the batch into near-equal tiles of at most `widest` rows.
Index even_lanes(Index rows, Index widest) {
  return round_up(divide_up(rows, divide_up(rows, widest)), kernels::lane_multiple);
}

/// As wide as lets a tile stay in the second-level cache.
Index usual_lanes(Index rows, Index row_bytes) {
  constexpr Index cache_bytes = Index{512} * 1024;
  return even_lanes(rows, row_bytes * 64 <= cache_bytes ? 64 : 32);
}

/// With no layer to multiply by, a call costs more than its work on 64 rows. So a large batch gets
/// tiles as wide as the first-level cache holds.
template <class T>
std::optional<Index> wide_lanes(const StagedGraph& graph, const std::vector<Code<T>>& codes,
                                Index rows, Index row_bytes) {
  constexpr Index cache_bytes = Index{32} * 1024;
  constexpr Index narrowest = 128;
  if (rows <= narrowest || row_bytes == 0 || row_bytes * narrowest > cache_bytes)
    return std::nullopt;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Type& type = type_of(graph.nodes[i].value);
    if (codes[i].work > 0 && type.per_row && type.size() > 1) return std::nullopt;
  }
  return even_lanes(rows, std::min<Index>(cache_bytes / row_bytes, 256));
}

/// Each shard must do enough to repay a thread's waking and its own copy of the sums.
Index choose_shards(Index tiles, Index work, Index sums) {
  constexpr Index most_shards = 16;
  constexpr Index least_work = 1'000'000;
  constexpr Index work_for_each_sum = 100;
  const Index affordable = work / std::max(least_work, work_for_each_sum * sums);
  return std::clamp(affordable, Index{1}, std::min(tiles, most_shards));
}

template <class T>
std::vector<Code<T>> lower_nodes(const StagedGraph& graph, Index lanes) {
  std::vector<Lowering> lowerings(graph.nodes.size(), {.lanes = lanes});
  for (const StagedNode& node : graph.nodes) {
    if (Node::of(node.value).op->reads_trailer) lowerings[node.inputs[0]].trailer_wanted = true;
  }
  std::vector<Code<T>> codes(graph.nodes.size());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Node& node = Node::of(graph.nodes[i].value);
    if (node.op->view != nullptr || is_variable(node)) continue;
    codes[i] = node.op->template lower<T>(node, lowerings[i]);
  }
  return codes;
}

}  // namespace

template <class T>
Program<T> Program<T>::compile(std::span<const Value> outputs, std::span<const Value> row_totals,
                               Index rows) {
  std::vector<Value> roots(row_totals.begin(), row_totals.end());
  roots.insert(roots.end(), outputs.begin(), outputs.end());
  const StagedGraph graph = assign_stages(merge_duplicates(roots));
  rows = std::max<Index>(rows, 1);

  Program program;
  const Index row_bytes = row_bytes_of(graph, sizeof(T));
  program.lanes = usual_lanes(rows, row_bytes);
  std::vector<Code<T>> codes = lower_nodes<T>(graph, program.lanes);
  if (const std::optional<Index> lanes = wide_lanes(graph, codes, rows, row_bytes)) {
    program.lanes = *lanes;
    codes = lower_nodes<T>(graph, program.lanes);
  }

  std::vector<Index> extents;
  Index row_work = 0;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Type& type = type_of(graph.nodes[i].value);
    extents.push_back(extent_of(type, {.lanes = program.lanes}) + codes[i].trailer);
    program.scratch = std::max(program.scratch, codes[i].scratch);
    if (codes[i].run) row_work += std::max(codes[i].work, type.per_row ? type.size() : 0);
  }
  const MemoryPlan plan = plan_memory(graph, extents, program.lanes);
  program.sizes = plan.sizes;
  program.shards =
      choose_shards(divide_up(rows, program.lanes), rows * row_work, plan.sizes[region::sums]);

  for (std::size_t i = 0; i < codes.size(); ++i) {
    const StagedNode& staged = graph.nodes[i];
    if (const Node& node = Node::of(staged.value); is_variable(node)) {
      auto& slots = node.type.per_row ? program.row_variables : program.global_variables;
      slots.push_back({node.attributes.label, node.type, plan.locations[i]});
    } else if (codes[i].run) {
      Instruction<T> instruction{std::move(codes[i].run), {}, plan.locations[i]};
      for (const Index input : staged.inputs) instruction.inputs.push_back(plan.locations[input]);
      program.stages.at(static_cast<std::size_t>(staged.stage)).push_back(std::move(instruction));
    }
  }
  for (std::size_t i = 0; i < roots.size(); ++i) {
    auto& locations = i < row_totals.size() ? program.row_totals : program.outputs;
    locations.push_back(plan.locations[graph.roots[i]]);
  }
  return program;
}

template struct Program<float>;
template struct Program<double>;

}  // namespace dubito
