#pragma once

#include <array>
#include <vector>

#include "dubito/value.h"

/// Differentiable operations. Each checks its shapes at once and throws InputError if they do not
/// fit. A result is per row if any argument is. A negative axis counts from the last.
namespace dubito {

// Element-wise, broadcasting as NumPy does.
Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value maximum(const Value& a, const Value& b);
Value minimum(const Value& a, const Value& b);
Value pow(const Value& base, const Value& exponent);

// Conditions: 1 where they hold and 0 elsewhere. a * b is "and", and 1 - a is "not".
Value operator<(const Value& a, const Value& b);
Value operator>(const Value& a, const Value& b);
Value operator<=(const Value& a, const Value& b);
Value operator>=(const Value& a, const Value& b);
Value equal(const Value& a, const Value& b);

/// `a` where the condition is not 0, and else `b`. A NaN or an infinity on the side not taken
/// reaches neither the result nor its gradient.
Value where(const Value& condition, const Value& a, const Value& b);

Value operator-(const Value& x);
Value abs(const Value& x);
Value square(const Value& x);
Value sqrt(const Value& x);
Value exp(const Value& x);
Value expm1(const Value& x);
Value log(const Value& x);
Value log1p(const Value& x);
Value logit(const Value& probability);  ///< The inverse of sigmoid.
Value sin(const Value& x);
Value cos(const Value& x);
Value erf(const Value& x);
Value lgamma(const Value& x);
Value digamma(const Value& x);

// Activations.
Value relu(const Value& x);
Value leaky_relu(const Value& x, double slope = 0.01);
Value elu(const Value& x);
Value gelu(const Value& x);  ///< The tanh form.
Value silu(const Value& x);
Value tanh(const Value& x);
Value sigmoid(const Value& x);
Value softplus(const Value& x);
Value softmax(const Value& x, Index axis = -1);
Value log_softmax(const Value& x, Index axis = -1);

// Reductions, over every axis or over one, which is dropped. Rows stay apart.
Value sum(const Value& x);
Value sum(const Value& x, Index axis);
Value mean(const Value& x);
Value mean(const Value& x, Index axis);
Value max(const Value& x, Index axis);
Value log_sum_exp(const Value& x, Index axis);

/// Each entry of an axis plus those before it.
Value cumulative_sum(const Value& x, Index axis = -1);

// Shapes.
Value reshape(const Value& x, const Shape& shape);
Value flatten(const Value& x);
Value broadcast_to(const Value& x, const Shape& shape);
Value transpose(const Value& x);  ///< Swaps the last two axes.
/// Axis k of the result is axis order[k] of `x`.
Value permute(const Value& x, const std::vector<Index>& order);

/// `count` entries of an axis, from the entry `first`.
Value slice(const Value& x, Index first, Index count, Index axis = -1);

/// Joins values that differ at most in the length of `axis`.
Value concatenate(const std::vector<Value>& parts, Index axis = -1);

/// Joins values of one shape along a new first axis.
Value stack(const std::vector<Value>& parts);

/// The entries of `table`'s first axis that `index` names, counting from 0. An index that names
/// none gives NaN.
Value gather(const Value& table, const Value& index);

/// `x` itself, through which no gradient flows.
Value stop_gradient(const Value& x);

/// [..., k] times [k, m] gives [..., m].
Value matmul(const Value& x, const Value& matrix);

/// [..., k] times [k] gives [...].
Value dot(const Value& x, const Value& vector);

// Square matrices, along the last two axes.
Value identity_matrix(Index size);
Value diagonal(const Value& matrix);

/// Of variables with these standard deviations [..., n] and this correlation [..., n, n].
Value covariance_matrix(const Value& scales, const Value& correlation);

/// The lower triangular L with L L' = `matrix`. It holds NaN unless that is positive definite.
Value cholesky(const Value& matrix);

/// The x with L x = b, or with L' x = b, for each vector b [..., n]. L is the lower triangle of
/// `lower`.
Value solve_lower(const Value& lower, const Value& b);
Value solve_lower_transposed(const Value& lower, const Value& b);

/// How a window moves over an image; each pair is {down, across}.
struct Sliding {
  std::array<Index, 2> stride{1, 1};
  std::array<Index, 2> padding{0, 0};  ///< On both sides.
};

/// Cross-correlates a per-row image [height, width, channels], padded with zeros, with global
/// filters [height, width, channels, filters].
Value conv2d(const Value& image, const Value& filters, const Sliding& sliding = {});

/// Pooling of a per-row image over windows {height, width}. Padding is left out of each window.
Value max_pool(const Value& image, std::array<Index, 2> window, const Sliding& sliding);
Value average_pool(const Value& image, std::array<Index, 2> window, const Sliding& sliding);

/// Pooling over square windows that do not overlap.
Value max_pool(const Value& image, Index size);
Value average_pool(const Value& image, Index size);

/// The numbers, in float64, of a value that depends on no site or input.
Tensor compute(const Value& x);

}  // namespace dubito
