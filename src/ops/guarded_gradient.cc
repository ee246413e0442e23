#include "ops/guarded_gradient.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "ops/internal.h"
#include "ops/loops/nodes.h"

namespace dubito {
namespace {

bool is_among(const Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, op.name) > 0;
}

template <class Change>
Value with_each_input(const Node& node, const Change& change) {
  std::vector<Value> inputs = node.inputs;
  std::ranges::transform(inputs, inputs.begin(), change);
  return Node::make(*node.op, std::move(inputs), node.attributes);
}

Value finite_part(const Value& x) {
  return Node::of(x).inputs.empty() ? x : where_positive(x, equal(0 * x, 0));
}

Cotangents only_where(const Value& live, Cotangents shares) {
  for (std::optional<Value>& share : shares) {
    if (share && share->per_row() == live.per_row()) share = where_positive(*share, live);
  }
  return shares;
}

}  // namespace

std::unordered_set<const Node*> guarded_nodes(std::span<const Value> order) {
  std::unordered_set<const Node*> guarded;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Value& value : std::views::reverse(order)) {
      const Node& node = Node::of(value);
      const bool passes_on = guarded.contains(&node) || is_side_of_where(node);
      const bool recurs = role_of(node) == LoopRole::recurrence;
      for (std::size_t k = 0; k < node.inputs.size(); ++k) {
        // A recurrence lists each state before its next value.
        const bool follows =
            recurs && k > 0 && k % 2 == 0 && guarded.contains(&Node::of(node.inputs[k - 1]));
        if (passes_on || follows) grew |= guarded.insert(&Node::of(node.inputs[k])).second;
      }
    }
  }
  return guarded;
}

Cotangents guarded_gradient(const Value& y, const Value& dy) {
  const Node& node = Node::of(y);
  const Op& op = *node.op;
  // A product's shares are sums, so each bad term must go before they are formed.
  if (is_among(op, {"matmul", "fused_dense", "matrix_product"})) {
    return op.gradient(with_each_input(node, finite_part), dy);
  }
  if (is_among(op, {"cholesky", "solve_lower", "solve_lower_transposed", "max"})) {
    return only_where(sum(abs(dy)), op.gradient(y, dy));
  }
  const bool has_slopes = (op.elementwise || op.tangent == diagonal_tangent) &&
                          !is_among(op, {"add", "subtract", "negate", "where_positive", "relu"});
  if (!has_slopes) return op.gradient(y, dy);
  // A quotient sums its divisor's share itself, unless the divisor has been broadcast.
  const auto broadcast = [&](const Value& x) { return expand(x, node.type); };
  return only_where(abs(dy),
                    op.gradient(op.name == "divide" ? with_each_input(node, broadcast) : y, dy));
}

}  // namespace dubito
