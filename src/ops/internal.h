#pragma once

#include <optional>
#include <string_view>

#include "dubito/ops.h"
#include "graph/node.h"

/// Ops for the library's own use, chiefly in gradients.
namespace dubito {

/// 1 where it holds and 0 elsewhere. None has a gradient.
Value greater(const Value& a, const Value& b);
Value is_whole(const Value& x);

Value floor(const Value& x);

/// `a` where `b` is positive, and 0 elsewhere.
Value where_positive(const Value& a, const Value& b);

/// `a` where `condition` is 1, and `b` where it is 0. Its gradient is cheaper than where's, but
/// needs finite slopes on both sides.
Value blend(const Value& condition, const Value& a, const Value& b);

/// Whether `node` passes one side of a `where`, which is its first input.
bool is_side_of_where(const Node& node);

/// log(exp(a) + exp(b)), either or both of which may be minus infinity.
Value log_add_exp(const Value& a, const Value& b);

/// `a` in the rows where that scalar is positive, and else `b`. A tile computes only those that its
/// rows take.
Value choose(const Value& condition, const Value& a, const Value& b);

/// log(x) and log(1 - x). Where `x` is itself exp(u) or sigmoid(u) they are computed from u, and so
/// stay finite after `x` has rounded to 0 or 1.
Value exact_log(const Value& x);
Value exact_log_complement(const Value& x);

/// log(Phi(upper) - Phi(lower)). It serves in fitting, and no file may hold it.
Value log_normal_mass(const Value& lower, const Value& upper);

/// The line of the global `table` [lines, width] at each per-row `place`, from 0, by linear
/// interpolation. Only the table has a gradient.
Value interpolate(const Value& table, const Value& place);

/// A constant with one axis.
Value constant_vector(std::vector<double> values);

/// The constant 0, 1, ..., count - 1.
Value counting_numbers(Index count);

/// `x` with one more axis, of length 1, before its last `trailing` axes.
Value with_unit_axis(const Value& x, Index trailing = 0);

/// The sum over the last `axes` axes.
Value sum_last(const Value& x, Index axes);

/// Each entry of the last axis plus those after it.
Value remaining_sum(const Value& x);

/// In increasing order along the last axis. It compares every pair, so is for short vectors.
Value sorted(const Value& x);

/// [..., n, k] times [..., k, m], with the same leading axes.
Value matrix_product(const Value& a, const Value& b);

/// 1 below the diagonal, `on_diagonal` on it and 0 above.
Value lower_mask(Index size, double on_diagonal);

/// The sum of (x - centre)^2 in one pass, for a global `x` and a global scalar `centre`.
Value squared_distance(const Value& x, const Value& centre);

/// The global sum of a per-row value over the batch.
Value sum_rows(const Value& x);

/// Repeats `x` over the axes, and the rows, that `type` has besides.
Value expand(const Value& x, const Type& type);

/// Undoes broadcasting: sums `x` over the axes, and the rows, that `type` lacks.
Value sum_to(const Value& x, const Type& type);

/// The elements of `x` from `offset` on, as `shape`. It has no gradient.
Value part(const Value& x, Index offset, const Shape& shape);

bool is_part(const Node& node);

/// `axis` counted from the first. Throws if the shape lacks it.
Index checked_axis(std::string_view op, const Shape& shape, Index axis);

bool is_exp(const Node& node);

// What a fused op asks of the node that uses its result.
bool is_relu(const Node& node);
bool is_two_by_two_max_pool(const Node& node);

/// The global vector, if `node` adds one along the last axis of `producer`.
std::optional<Value> added_bias(const Node& node, const Node& producer);

/// The other term, if `node` adds `producer` to one of the same type.
std::optional<Value> added_term(const Node& node, const Node& producer);

/// `b`, if `node` is where_positive(producer, b) and `b` has the producer's type.
std::optional<Value> gate_on(const Node& node, const Node& producer);

Value zeros(const Shape& shape);

}  // namespace dubito
