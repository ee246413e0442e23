// Functions written in terms of other ops, whose gradients therefore follow.

#include <numbers>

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

}  // namespace dubito
