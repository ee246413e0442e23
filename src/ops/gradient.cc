#include "ops/gradient.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "core/fail.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/internal.h"

namespace dubito {

std::vector<Value> gradients(const Value& objective, std::span<const Value> targets) {
  if (type_of(objective) != Type{}) fail("gradients: the objective must be a global scalar.");
  const std::vector<Value> order = topological_order({&objective, 1});

  std::unordered_set<const Node*> active;  // What depends on a target.
  const auto is_active = [&](const Value& value) { return active.contains(&Node::of(value)); };
  for (const Value& target : targets) active.insert(&Node::of(target));
  for (const Value& value : order) {
    if (std::ranges::any_of(Node::of(value).inputs, is_active)) active.insert(&Node::of(value));
  }

  std::unordered_map<const Node*, Value> cotangents{{&Node::of(objective), 1.0}};
  for (const Value& value : std::views::reverse(order)) {
    const Node& node = Node::of(value);
    const auto found = cotangents.find(&node);
    if (found == cotangents.end() || std::ranges::none_of(node.inputs, is_active)) continue;
    if (node.op->gradient == nullptr) fail("{}: has no gradient.", node.op->name);

    const Cotangents shares = node.op->gradient(value, found->second);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const std::optional<Value>& unreduced = shares[i];
      if (!unreduced || !is_active(node.inputs[i])) continue;
      const Value share = sum_to(*unreduced, node.input_type(i));
      const auto [total, first] = cotangents.emplace(&Node::of(node.inputs[i]), share);
      if (!first) total->second = total->second + share;
    }
  }

  std::vector<Value> result;
  for (const Value& target : targets) {
    const auto found = cotangents.find(&Node::of(target));
    result.push_back(found != cotangents.end() ? found->second : zeros(target.shape()));
  }
  return result;
}

}  // namespace dubito
