#include "ops/hard_swish.h"

#include <algorithm>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "kernels/table.h"

namespace dubito {
namespace {

struct FusedHardSwish {
  static constexpr std::string_view name = "hard_swish";
  static constexpr Index inputs = 1;
  static constexpr bool elementwise = true;

  static Type infer(const Node& node) { return node.input_type(0); }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    constexpr auto function = static_cast<std::size_t>(kernels::Unary::hard_swish);
    return {.run = [kernel = kernels::table<T>().unary[function],
                    count = extent_of(node.type, lowering)](const Frame<T>& frame) {
      kernel(frame.in(0), frame.out, count);
    }};
  }
};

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
  return is_built_as(y, hard_swish(x), x) ? apply<FusedHardSwish>({x}) : y;
}

}  // namespace dubito
