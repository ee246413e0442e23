#include "graph/stages.h"

#include <unordered_map>

#include "core/fail.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"

namespace dubito {
namespace {

using Stages = std::unordered_map<const Node*, Stage>;

Stage stage_of(const Node& node, const Stages& stages) {
  bool varies = node.op->random || (is_variable(node) && !node.type.per_row);
  bool follows_sum = false;
  for (const Value& input : node.inputs) {
    const Stage stage = stages.at(&Node::of(input));
    varies = varies || stage == Stage::global || stage == Stage::rows;
    follows_sum = follows_sum || stage == Stage::total || Node::of(input).sums_rows();
  }
  const bool on_tiles = node.type.per_row || node.sums_rows();
  if (follows_sum && on_tiles) fail("{}: a sum over the rows cannot feed a row.", node.op->name);
  if (follows_sum) return Stage::total;
  if (on_tiles) return varies || node.sums_rows() ? Stage::rows : Stage::load;
  return varies ? Stage::global : Stage::constant;
}

}  // namespace

StagedGraph assign_stages(std::span<const Value> roots) {
  const std::vector<Value> order = topological_order(roots);
  Stages stages;
  for (const Value& value : order) stages[&Node::of(value)] = stage_of(Node::of(value), stages);

  StagedGraph graph;
  std::unordered_map<const Node*, Index> positions;
  const auto append = [&](const Value& value, Stage stage) {
    std::vector<Index> inputs;
    for (const Value& input : Node::of(value).inputs) {
      inputs.push_back(positions.at(&Node::of(input)));
    }
    positions[&Node::of(value)] = std::ssize(graph.nodes);
    graph.nodes.push_back({value, stage, std::move(inputs)});
  };
  for (std::size_t number = 0; number < stage_count; ++number) {
    const auto stage = static_cast<Stage>(number);
    for (const bool variables : {true, false}) {
      for (const Value& value : order) {
        const Node& node = Node::of(value);
        if (stages.at(&node) == stage && is_variable(node) == variables) append(value, stage);
      }
    }
  }
  for (const Value& root : roots) graph.roots.push_back(positions.at(&Node::of(root)));
  return graph;
}

}  // namespace dubito
