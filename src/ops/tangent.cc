#include "ops/tangent.h"

#include "core/fail.h"
#include "graph/leaves.h"
#include "ops/internal.h"
#include "ops/loops/derivatives.h"

namespace dubito {
namespace {

Tangent sum_of_shares(const Value& y, const LoopTangents::Known& known) {
  const Node& node = Node::of(y);
  Tangent total;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    const Tangent& dx = known.at(&Node::of(node.inputs[i]));
    if (!dx) continue;
    if (node.op->tangent == nullptr) fail("{}: has no forward derivative.", node.op->name);
    if (const Tangent share = node.op->tangent(y, i, *dx)) total = total ? *total + *share : *share;
  }
  return total;
}

}  // namespace

std::vector<Tangent> tangents(std::span<const Value> roots, const Bindings& steps) {
  const std::vector<Value> order = topological_order(roots);
  LoopTangents loops(order);
  LoopTangents::Known known;
  do {
    for (const Value& value : order) {
      const Node& node = Node::of(value);
      const auto step = is_variable(node) ? steps.find(node.attributes.label) : steps.end();
      const bool is_looped = role_of(node) == LoopRole::state || role_of(node) > LoopRole::entry;
      Tangent change = step != steps.end() ? step->second
                       : is_looped         ? loops.of(value, known)
                                           : sum_of_shares(value, known);
      // Nothing exceeds itself, so this adds zeros of the whole type.
      if (change && type_of(*change) != node.type) change = *change + greater(value, value);
      known.insert_or_assign(&node, change);
    }
  } while (loops.found_more());
  std::vector<Tangent> result;
  for (const Value& root : roots) result.push_back(known.at(&Node::of(root)));
  return result;
}

}  // namespace dubito
