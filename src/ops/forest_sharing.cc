#include "ops/forest_sharing.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/families/forest.h"
#include "ops/internal.h"

namespace dubito {
namespace {

bool walk_alike(const Node& a, const Node& b) {
  return &Node::of(a.inputs[0]) == &Node::of(b.inputs[0]) &&
         &Node::of(a.inputs[1]) == &Node::of(b.inputs[1]) &&
         a.attributes.tensor->type() == b.attributes.tensor->type() &&
         std::ranges::equal(a.attributes.tensor->bytes(), b.attributes.tensor->bytes());
}

/// Groups the forests that follow no draw, loop or other forest.
std::vector<std::vector<const Node*>> alike_forests(std::span<const Value> roots) {
  std::vector<std::vector<const Node*>> groups;
  std::unordered_set<const Node*> late;
  const auto is_late = [&](const Value& value) { return late.contains(&Node::of(value)); };
  for (const Value& value : topological_order(roots)) {
    const Node& node = Node::of(value);
    if (std::ranges::any_of(node.inputs, is_late) || node.op->random || node.op->starts_loop ||
        (is_variable(node) && !node.type.per_row)) {
      late.insert(&node);
    } else if (is_forest(node)) {
      late.insert(&node);
      const auto group =
          std::ranges::find_if(groups, [&](const auto& all) { return walk_alike(*all[0], node); });
      (group == groups.end() ? groups.emplace_back() : *group).push_back(&node);
    }
  }
  return groups;
}

}  // namespace

std::vector<Value> share_forests(std::span<const Value> roots) {
  std::unordered_map<const Node*, Value> shared;
  for (const std::vector<const Node*>& group : alike_forests(roots)) {
    if (group.size() == 1) continue;
    Value is_idle = 1;
    for (const Node* node : group) is_idle = is_idle * equal(node->inputs[2], 0);
    const Value sum = forest_sum(*group[0], group[0]->inputs[0], 1 - is_idle);
    for (const Node* node : group) shared.emplace(node, sum * node->inputs[2]);
  }
  if (shared.empty()) return {roots.begin(), roots.end()};
  return rewrite(roots, [&](const Node& original, const Value& rebuilt) {
    return shared.contains(&original) ? shared.at(&original) : rebuilt;
  });
}

}  // namespace dubito
