// Correlation matrices (Lewandowski, Kurowicka and Joe 2009). Entry (i, j) of the lower triangle
// has a partial correlation, given the variables before j. Under a density proportional to
// det^(concentration - 1) those are independent, each a Beta(b, b) stretched over (-1, 1), with
// b = concentration + (size - 2 - j) / 2.

#include "distributions/lkj.h"

#include <numbers>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/arguments.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Shape packed_shape(Shape shape) {
  const Index size = shape.back();
  shape.pop_back();
  shape.back() = size * (size - 1) / 2;
  return shape;
}

/// The entries below the diagonal, row after row.
Value packed(const Value& matrix) {
  const Index size = matrix.shape().back();
  Shape shape(matrix.shape().begin(), matrix.shape().end() - 1);
  shape.back() = size * size;
  const Value all = reshape(matrix, shape);
  std::vector<Value> rows;
  for (Index i = 1; i < size; ++i) rows.push_back(slice(all, i * size, i));
  return concatenate(rows);
}

/// The inverse, with zeros elsewhere.
Value unpacked(const Value& entries, Index size) {
  const Shape batch(entries.shape().begin(), entries.shape().end() - 1);
  std::vector<Value> parts{zeros(concatenated(batch, Shape{size}))};
  for (Index i = 1; i < size; ++i) {
    parts.push_back(slice(entries, i * (i - 1) / 2, i));
    parts.push_back(zeros(concatenated(batch, Shape{size - i})));
  }
  return reshape(concatenate(parts), concatenated(batch, Shape{size, size}));
}

/// (size - j) / 2 for each packed entry.
Value half_columns_left(Index size) {
  std::vector<double> halves;
  for (Index i = 1; i < size; ++i) {
    for (Index j = 0; j < i; ++j) halves.push_back(static_cast<double>(size - j) / 2);
  }
  return constant_vector(std::move(halves));
}

/// log(1 - tanh(u)^2)
Value log_unexplained(const Value& u) { return 2 * (std::numbers::ln2 - u - softplus(-2 * u)); }

Value correlation_from(const Value& u, Index size) {
  const Value shares = unpacked(log_unexplained(u), size);
  const Value identity = identity_matrix(size);
  const Value factor =
      (unpacked(tanh(u), size) + identity) * exp(0.5 * (cumulative_sum(shares) - shares));
  return matrix_product(factor, transpose(factor)) * (1 - identity) + identity;
}

struct CorrelationPrior {
  Index size;

  [[nodiscard]] Value beta_shapes(Parameters p) const {
    return with_unit_axis(p[0]) + (half_columns_left(size) - 1);
  }

  [[nodiscard]] Value log_prob(Parameters p, const Value& x) const {
    const Value b = beta_shapes(p);
    const Value log_volumes = (2 * b - 1) * std::numbers::ln2 + 2 * lgamma(b) - lgamma(2 * b);
    return 2 * (p[0] - 1) * sum(log(diagonal(cholesky(x))), -1) - sum(log_volumes, -1);
  }

  [[nodiscard]] Value draw(Parameters p, Randomness noise) const {
    noise.type.shape = packed_shape(noise.type.shape);
    const Value b = beta_shapes(p);
    return correlation_from(0.5 * (noise.log_gamma(b) - noise.branch("beta").log_gamma(b)), size);
  }

  [[nodiscard]] Value variance(Parameters p) const {
    const Value each = 1 / (2 * p[0] + static_cast<double>(size - 1));
    return with_unit_axis(with_unit_axis(each)) * (1 - identity_matrix(size));
  }

  /// With room for entries that were rounded to float32 or to six digits.
  [[nodiscard]] Value allows(Parameters /*p*/, const Value& x) const {
    const Value error = abs(x - transpose(x)) + abs(x - 1) * identity_matrix(size);
    return (error < 1e-4) * with_unit_axis(diagonal(cholesky(x)) > 0);
  }
};

}  // namespace

Bijection onto_correlations(Index size) {
  const auto unconstrain = [](const Value& x) {
    const Value factor = cholesky(x);
    const Value partial = packed(factor) / sqrt(packed(remaining_sum(square(factor))));
    return 0.5 * (log1p(partial) - log1p(-partial));
  };
  return {.suffix = ":partial",
          .constrain = [size](const Value& u) { return correlation_from(u, size); },
          .unconstrain = unconstrain,
          .log_jacobian =
              [size](const Value& u) { return sum(half_columns_left(size) * log_unexplained(u)); },
          .unconstrained_shape = packed_shape};
}

Distribution LKJ(Index size, const Value& concentration) {
  constexpr Index largest = 1000;
  if (size < 2 || size > largest) {
    fail("LKJ: the size is {}, but must be from 2 to {}.", size, largest);
  }
  const CorrelationPrior prior{size};
  return Family::kept(
             {.name = fmt::format("lkj-{}", size),
              .parameter_names = {"concentration"},
              .event_shape =
                  [size](Parameters /*p*/) {
                    return Shape{size, size};
                  },
              .support = Support::correlation,
              .log_prob = std::bind_front(&CorrelationPrior::log_prob, prior),
              .draw = std::bind_front(&CorrelationPrior::draw, prior),
              .mean = [size](Parameters /*p*/) { return identity_matrix(size); },
              .variance = std::bind_front(&CorrelationPrior::variance, prior),
              .allows = std::bind_front(&CorrelationPrior::allows, prior),
              .requirement = [](Parameters /*p*/) { return "part of a correlation matrix"; }})
      .make({positive_parameter("LKJ", "concentration", concentration)});
}

}  // namespace dubito
