#include "ops/hard_swish.h"

#include <algorithm>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"

namespace dubito {
namespace {

/// Whether `value` is built as `pattern` is from `x`, by ops that have no attributes.
bool is_built_as(const Value& value, const Value& pattern, const Value& x) {
  const Node& own = Node::of(value);
  const Node& wanted = Node::of(pattern);
  if (&wanted == &Node::of(x)) return &own == &wanted;
  if (own.op != wanted.op || own.type != wanted.type) return false;
  if (wanted.inputs.empty()) return constant_number(value) == constant_number(pattern);
  return std::ranges::equal(own.inputs, wanted.inputs,
                            [&](const Value& a, const Value& b) { return is_built_as(a, b, x); });
}

}  // namespace

Value hard_swish(const Value& x) { return x * minimum(relu(x * (1.0 / 6) + 0.5), 1); }

Value with_fused_hard_swish(const Value& y) {
  const Node& node = Node::of(y);
  if (node.op->name != "multiply" || Node::of(node.inputs[1]).op->name != "negate") return y;
  const Value& x = node.inputs[0];
  return is_built_as(y, hard_swish(x), x) ? fused_hard_swish(x) : y;
}

}  // namespace dubito
