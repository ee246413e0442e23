#include "graph/program.h"

#include <algorithm>

#include "core/shape.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "graph/tiling.h"
#include "kernels/table.h"

namespace dubito {
namespace {

StagedGraph runnable_stages(std::span<const Value> roots) {
  const std::vector<Value> merged = merge_duplicates(roots);
  for (const Value& value : topological_order(merged)) {
    if (const auto pass = Node::of(value).op->make_runnable) return assign_stages(pass(merged));
  }
  return assign_stages(merged);
}

/// Only products with learnt weights may be rounded. A fixed matrix may measure a small distance,
/// as novelty's do, which rounding would swamp.
bool has_fixed_matrix(const StagedGraph& graph, const StagedNode& node) {
  return std::ranges::any_of(node.inputs, [&](Index input) {
    const StagedNode& source = graph.nodes[input];
    return source.stage == Stage::constant && source.value.shape().size() > 1;
  });
}

template <class T>
std::vector<Code<T>> lower_nodes(const StagedGraph& graph, Index lanes, bool bfloat16 = false) {
  std::vector<Lowering> lowerings;
  lowerings.reserve(graph.nodes.size());
  for (const StagedNode& node : graph.nodes) {
    lowerings.push_back({.lanes = lanes,
                         .starts_sum = !node.adds_to,
                         .bfloat16 = bfloat16 && !has_fixed_matrix(graph, node)});
    if (Node::of(node.value).op->reads_trailer) lowerings[node.inputs[0]].trailer_wanted = true;
  }
  std::vector<Code<T>> codes(graph.nodes.size());
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Node& node = Node::of(graph.nodes[i].value);
    if (node.op->view != nullptr || is_variable(node) || is_read_in_place(node, element_type_of<T>))
      continue;
    codes[i] = node.op->template lower<T>(node, lowerings[i]);
  }
  return codes;
}

template <class T>
GraphCost demands_of(const StagedGraph& graph) {
  GraphCost demands{.row_bytes = row_bytes_of(graph, sizeof(T))};
  const std::vector<Code<T>> codes = lower_nodes<T>(graph, kernels::lane_multiple);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Code<T>& code = codes[i];
    const Type& type = type_of(graph.nodes[i].value);
    if (code.run) demands.row_work += std::max(code.work, type.per_row ? type.size() : 0);
    if (code.weights * Index{sizeof(T)} > cache_bytes) demands.uncached_work += code.work;
    if (code.lines >= 8) demands.line_work += code.work;
    demands.has_layer = demands.has_layer || (code.work > 0 && type.per_row && type.size() > 1);
  }
  return demands;
}

/// For each node, the output that it is, if nothing else reads it and it runs after the last tile.
std::vector<std::optional<Index>> deliveries(const StagedGraph& graph, Index first_output) {
  std::vector<Index> uses(graph.nodes.size());
  for (const Index root : graph.roots) ++uses[root];
  for (const StagedNode& node : graph.nodes) {
    for (const Index input : node.inputs) ++uses[input];
  }
  std::vector<std::optional<Index>> outputs(graph.nodes.size());
  for (Index i = first_output; i < std::ssize(graph.roots); ++i) {
    const Index root = graph.roots[i];
    const StagedNode& node = graph.nodes[root];
    if (uses[root] == 1 && node.stage == Stage::total && Node::of(node.value).op->view == nullptr) {
      outputs[root] = i - first_output;
    }
  }
  return outputs;
}

/// All of a program but its shards. The graph's first roots are its `row_totals`.
template <class T>
Program<T> assemble(const StagedGraph& graph, Index row_totals, Index lanes,
                    bool bfloat16 = false) {
  Program<T> program;
  program.lanes = lanes;
  std::vector<Code<T>> codes = lower_nodes<T>(graph, lanes, bfloat16);
  std::vector<Index> extents;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const Node& node = Node::of(graph.nodes[i].value);
    const bool in_place = is_read_in_place(node, element_type_of<T>);
    if (in_place) program.constants.push_back(*node.attributes.tensor);
    extents.push_back(in_place ? 0 : extent_of(node.type, {.lanes = lanes}) + codes[i].trailer);
    program.scratch = std::max(program.scratch, codes[i].scratch);
  }
  const MemoryPlan plan = plan_memory(graph, extents, lanes);
  program.sizes = plan.sizes;
  const Branching branching = find_branches(graph);
  for (const Branch& branch : branching.branches)
    program.branches.emplace_back(branch, plan.locations[branch.condition]);

  const std::vector<std::optional<Index>> delivers = deliveries(graph, row_totals);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const StagedNode& staged = graph.nodes[i];
    const Node& node = Node::of(staged.value);
    if (node.sums_rows() && !staged.adds_to && !codes[i].starts_sum) {
      program.cleared_sums.push_back({plan.locations[i].offset, extents[i]});
    }
    if (is_variable(node)) {
      auto& slots = node.type.per_row ? program.row_variables : program.global_variables;
      slots.push_back({node.attributes.label, node.type, plan.locations[i]});
    } else if (codes[i].run) {
      program.cycles.at(static_cast<std::size_t>(staged.stage)) +=
          node_cycles(node, codes[i].work, codes[i].lines, lanes);
      Instruction<T> instruction{
          std::move(codes[i].run), {}, plan.locations[i], delivers[i], branching.of_node[i]};
      for (const Index input : staged.inputs) instruction.inputs.push_back(plan.locations[input]);
      program.stages.at(static_cast<std::size_t>(staged.stage)).push_back(std::move(instruction));
    }
  }
  for (const Index root : std::span(graph.roots).first(row_totals)) {
    program.row_totals.push_back(plan.locations[root]);
  }
  for (const Index root : std::span(graph.roots).subspan(row_totals)) {
    program.outputs.push_back(plan.locations[root]);
    program.undelivered.push_back(delivers[root] ? 0 : type_of(graph.nodes[root].value).size());
  }
  return program;
}

}  // namespace

template <class T>
Program<T> Program<T>::compile(std::span<const Value> outputs, std::span<const Value> row_totals,
                               Index rows, bool bfloat16) {
  std::vector<Value> roots(row_totals.begin(), row_totals.end());
  roots.insert(roots.end(), outputs.begin(), outputs.end());
  const StagedGraph graph = runnable_stages(roots);
  rows = std::max<Index>(rows, 1);
  const GraphCost demands = demands_of<T>(graph);
  Program program =
      assemble<T>(graph, std::ssize(row_totals), choose_lanes(rows, demands), bfloat16);
  program.cost = demands;
  program.shards = choose_shards(divide_up(rows, program.lanes), rows * demands.row_work,
                                 program.sizes[region::sums]);
  return program;
}

template <class T>
Program<T> Program<T>::compile_for_one_row(std::span<const Value> outputs) {
  return assemble<T>(runnable_stages(outputs), 0, 1);
}

template <class T>
bool Program<T>::suits_one_lane(std::span<const Value> outputs, Index rows) {
  return rows == 1 || is_faster_in_one_lane(rows, demands_of<T>(runnable_stages(outputs)));
}

template struct Program<float>;
template struct Program<double>;

}  // namespace dubito
