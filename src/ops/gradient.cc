#include "ops/gradient.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "core/fail.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/guarded_gradient.h"
#include "ops/internal.h"
#include "ops/loops/derivatives.h"

namespace dubito {

Backward::Backward(const Value& objective, std::span<const Value> targets) : targets_(targets) {
  const auto reaches = [&](const Value& value) { return is_active(value); };
  for (const Value& target : targets) active_.insert(&Node::of(target));
  const std::vector<Value> order = topological_order({&objective, 1});
  guarded_ = guarded_nodes(order);
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Value& value : order) {
      const Node& node = Node::of(value);
      if (std::ranges::any_of(node.inputs, reaches)) active_.insert(&node);
      if (role_of(node) != LoopRole::recurrence) continue;
      for (std::size_t k = 1; k < node.inputs.size(); k += 2) {  // A state follows its next value.
        if (is_active(node.inputs[k + 1])) grew |= active_.insert(&Node::of(node.inputs[k])).second;
      }
    }
  }
}

void Backward::add(Shares& cotangents, const Value& value, const Value& share) const {
  if (!is_active(value)) return;
  const Value reduced = sum_to(share, type_of(value));
  const auto [total, first] = cotangents.emplace(&Node::of(value), reduced);
  if (!first) total->second = total->second + reduced;
}

void Backward::run(const Level& level, Shares& cotangents) const {
  const auto reaches = [&](const Value& value) { return is_active(value); };
  for (const Value& value : std::views::reverse(level.order)) {
    const Node& node = Node::of(value);
    if (node.op->ends_loop) run_loop(level.loops.at(&node), cotangents);
    const auto found = cotangents.find(&node);
    if (found == cotangents.end() || role_of(node) != LoopRole::none ||
        std::ranges::none_of(node.inputs, reaches)) {
      continue;
    }
    if (node.op->gradient == nullptr) fail("{}: has no gradient.", node.op->name);
    const auto gradient = guarded_.contains(&node) ? guarded_gradient : node.op->gradient;
    const Cotangents shares = gradient(value, found->second);
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (shares[i]) add(cotangents, node.inputs[i], *shares[i]);
    }
  }
}

std::vector<Value> gradients(const Value& objective, std::span<const Value> targets) {
  if (type_of(objective) != Type{}) fail("gradients: the objective must be a global scalar.");
  if (is_in_loop(objective)) check_loops({&objective, 1});
  Backward::Shares cotangents{{&Node::of(objective), 1.0}};
  Backward(objective, targets).run(level_of({&objective, 1}), cotangents);

  std::vector<Value> result;
  for (const Value& target : targets) {
    const auto found = cotangents.find(&Node::of(target));
    result.push_back(found != cotangents.end() ? found->second : zeros(target.shape()));
  }
  return result;
}

}  // namespace dubito
