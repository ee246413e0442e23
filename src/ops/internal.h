#pragma once

#include <optional>
#include <string_view>

#include "dubito/ops.h"
#include "graph/node.h"

/// Ops for the library's own use, chiefly in gradients.
namespace dubito {

/// 1 where it holds and 0 elsewhere. Neither has a gradient.
Value greater(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);

/// `a` where `b` is positive, and 0 elsewhere.
Value where_positive(const Value& a, const Value& b);

/// The sum of (x - centre)^2 in one pass, for a global `x` and a global scalar `centre`.
Value squared_distance(const Value& x, const Value& centre);

/// The global sum of a per-row value over the batch.
Value sum_rows(const Value& x);

/// Repeats `x` to fill `shape`.
Value broadcast_to(const Value& x, const Shape& shape);

/// Undoes broadcasting: sums `x` over the axes, and the rows, that `type` lacks.
Value sum_to(const Value& x, const Type& type);

/// The elements of `x` from `offset` on, as `shape`. It has no gradient.
Value part(const Value& x, Index offset, const Shape& shape);

/// `axis` counted from the first. Throws if the shape lacks it.
Index checked_axis(std::string_view op, const Shape& shape, Index axis);

// What a fused op asks of the node that uses its result.
bool is_relu(const Node& node);
bool is_two_by_two_max_pool(const Node& node);

/// The global vector, if `node` adds one along the last axis of `producer`.
std::optional<Value> added_bias(const Node& node, const Node& producer);

Value zeros(const Shape& shape);

}  // namespace dubito
