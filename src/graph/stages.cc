#include "graph/stages.h"

#include <algorithm>
#include <numeric>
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

/// Moves each sum over the rows up to its last per-row input, which is then still in cache and may
/// be freed sooner.
std::vector<Value> with_early_sums(const std::vector<Value>& order) {
  std::unordered_map<const Node*, Index> places;
  for (Index i = 0; i < std::ssize(order); ++i) {
    const Node& node = Node::of(order[i]);
    Index place = node.sums_rows() ? 0 : i;
    for (const Value& input : node.inputs) {
      if (input.per_row()) place = std::max(place, places.at(&Node::of(input)));
    }
    places[&node] = place;
  }
  std::vector<std::pair<Index, Index>> sorted;
  for (Index i = 0; i < std::ssize(order); ++i) {
    sorted.emplace_back(places.at(&Node::of(order[i])), i);
  }
  std::ranges::sort(sorted);
  std::vector<Value> result;
  result.reserve(order.size());
  for (const auto& [place, i] : sorted) result.push_back(order[i]);
  return result;
}

/// Of the sums that are joined, the first to run holds the total.
void share_joined_sums(StagedGraph& graph) {
  std::vector<Index> group(graph.nodes.size());
  std::iota(group.begin(), group.end(), 0);
  for (Index i = std::ssize(group) - 1; i >= 0; --i) {
    if (!Node::of(graph.nodes[i].value).op->joins_sums) continue;
    for (const Index input : graph.nodes[i].inputs) group[input] = group[i];
  }
  std::unordered_map<Index, Index> holders;
  for (Index i = 0; i < std::ssize(group); ++i) {
    if (!Node::of(graph.nodes[i].value).sums_rows()) continue;
    if (const auto [holder, first] = holders.emplace(group[i], i); !first) {
      graph.nodes[i].adds_to = holder->second;
    }
  }
}

}  // namespace

StagedGraph assign_stages(std::span<const Value> roots) {
  std::vector<Value> order = topological_order(roots);
  Stages stages;
  for (const Value& value : order) stages[&Node::of(value)] = stage_of(Node::of(value), stages);
  order = with_early_sums(order);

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
  share_joined_sums(graph);
  return graph;
}

}  // namespace dubito
