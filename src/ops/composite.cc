// Functions written in terms of other ops, whose gradients therefore follow.

#include <numbers>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/leaves.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// Puts back, with length 1, the axis of `x` that a reduction dropped.
Value keep_axis(const Value& reduced, const Value& x, Index axis) {
  Shape shape = x.shape();
  shape[checked_axis("reduction", shape, axis)] = 1;
  return reshape(reduced, shape);
}

/// `x` less its maximum, so that exp cannot overflow.
Value shifted(const Value& x, Index axis) {
  return x - keep_axis(stop_gradient(max(x, axis)), x, axis);
}

}  // namespace

Value square(const Value& x) { return x * x; }

Value minimum(const Value& a, const Value& b) { return -maximum(-a, -b); }

Value blend(const Value& condition, const Value& a, const Value& b) {
  if (constant_number(a) == 0 && a.shape().empty()) return where_positive(b, 1 - condition);
  return where_positive(a, condition) + where_positive(b, 1 - condition);
}

Value operator<(const Value& a, const Value& b) { return greater(b, a); }
Value operator>(const Value& a, const Value& b) { return greater(a, b); }
Value operator<=(const Value& a, const Value& b) { return b >= a; }
Value operator>=(const Value& a, const Value& b) { return greater(a, b) + equal(a, b); }

Value log_add_exp(const Value& a, const Value& b) {
  const Value shift = stop_gradient(maximum(maximum(a, b), -1e30));
  return shift + log(exp(a - shift) + exp(b - shift));
}

Value covariance_matrix(const Value& scales, const Value& correlation) {
  const Shape& shape = correlation.shape();
  if (scales.shape().empty() || shape.size() < 2 || shape.back() != scales.shape().back() ||
      shape.back() != shape[shape.size() - 2]) {
    fail(
        "covariance_matrix: the scales have shape {} and the correlation {}, but must be [n] and "
        "[n, n].",
        to_string(scales.shape()), to_string(shape));
  }
  return correlation * (with_unit_axis(scales) * with_unit_axis(scales, 1));
}

Value leaky_relu(const Value& x, double slope) { return slope * x + (1 - slope) * relu(x); }

Value elu(const Value& x) { return relu(x) + (exp(x - relu(x)) - 1); }

// Hendrycks and Gimpel 2016, with (1 + tanh u) / 2 = sigmoid(2 u).
Value gelu(const Value& x) {
  const double twice_scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x * sigmoid(x * (twice_scale + twice_scale * 0.044715 * square(x)));
}

Value silu(const Value& x) { return x * sigmoid(x); }

Value softmax(const Value& x, Index axis) {
  const Value weights = exp(shifted(x, axis));
  return weights / keep_axis(sum(weights, axis), x, axis);
}

Value log_softmax(const Value& x, Index axis) {
  const Value centred = shifted(x, axis);
  return centred - keep_axis(log(sum(exp(centred), axis)), x, axis);
}

Value log_sum_exp(const Value& x, Index axis) {
  return stop_gradient(max(x, axis)) + log(sum(exp(shifted(x, axis)), axis));
}

Value mean(const Value& x) { return mean(flatten(x), 0); }

Value mean(const Value& x, Index axis) {
  return sum(x, axis) / static_cast<double>(x.shape()[checked_axis("mean", x.shape(), axis)]);
}

Value constant_vector(std::vector<double> values) {
  const Shape shape{std::ssize(values)};
  return Value(Tensor(shape, std::move(values)));
}

Value counting_numbers(Index count) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return Value(Tensor({count}, std::move(numbers)));
}

Value with_unit_axis(const Value& x, Index trailing) {
  Shape shape = x.shape();
  shape.insert(shape.end() - trailing, 1);
  return reshape(x, shape);
}

Value sum_last(const Value& x, Index axes) {
  return axes == 0 ? x : sum_last(sum(x, -1), axes - 1);
}

Value sorted(const Value& x) {
  const Index length = x.shape().back();
  const Value column = with_unit_axis(x);
  const Value row = with_unit_axis(x, 1);
  const Value ranks = sum(greater(column, row) + equal(column, row) * lower_mask(length, 0), -1);
  return sum(where_positive(column, equal(with_unit_axis(ranks), counting_numbers(length))), -2);
}

}  // namespace dubito
