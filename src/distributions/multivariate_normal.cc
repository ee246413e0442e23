// It keeps the covariance as its Cholesky factor L: a draw is location + L z.

#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/arguments.h"
#include "distributions/family.h"
#include "ops/internal.h"

namespace dubito {
namespace {

double length_of(Parameters p) { return static_cast<double>(p[1].shape().back()); }

Value log_determinant(const Value& factor) { return sum(log(diagonal(factor)), -1); }

Value squared_length(const Value& factor, const Value& x) {
  return sum(square(solve_lower(factor, x)), -1);
}

Value multivariate_log_density(Parameters p, const Value& x) {
  return -0.5 * squared_length(p[1], x - p[0]) -
         (log_determinant(p[1]) + length_of(p) * std::log(2 * std::numbers::pi) / 2);
}

Value multivariate_draw(Parameters p, const Randomness& noise) {
  if (p[1].shape().size() == 2) return p[0] + matmul(noise.normal(), transpose(p[1]));
  return p[0] + sum(p[1] * with_unit_axis(noise.normal(), 1), -1);
}

Value multivariate_divergence(Parameters q, Parameters p) {
  const Value factor = p[1].shape().size() == 2 ? p[1] : with_unit_axis(p[1], 2);
  const Value trace = sum(squared_length(factor, transpose(q[1])), -1);
  return 0.5 * (trace + squared_length(p[1], q[0] - p[0]) - length_of(p)) + log_determinant(p[1]) -
         log_determinant(q[1]);
}

Value multivariate_residual(Parameters p, const Value& x) {
  return solve_lower(stop_gradient(p[1]), p[0] - x);
}

/// Each absent element becomes an independent standard normal at 0, whose density is then removed.
Value multivariate_marginal(Parameters p, const Value& x, const Value& present) {
  const Value absent = 1 - present;
  const Value covariance = covariance_matrix(present, matrix_product(p[1], transpose(p[1]))) +
                           with_unit_axis(absent) * identity_matrix(x.shape().back());
  const std::vector parameters{present * p[0], cholesky(covariance)};
  return multivariate_log_density(parameters, x) +
         sum(absent, -1) * (std::log(2 * std::numbers::pi) / 2);
}

}  // namespace

Distribution MultivariateNormal(const Value& location, const Value& covariance) {
  static const Family family{.name = "multivariate-normal",
                             .parameter_names = {"location", "cholesky"},
                             .parameter_axes = {1, 2},
                             .event_shape = [](Parameters p) { return Shape{p[1].shape().back()}; },
                             .log_prob = multivariate_log_density,
                             .draw = multivariate_draw,
                             .mean = [](Parameters p) { return p[0]; },
                             .variance = [](Parameters p) { return sum(square(p[1]), -1); },
                             .divergence = multivariate_divergence,
                             .residual = multivariate_residual,
                             .marginal_log_prob = multivariate_marginal};
  const Shape& shape = covariance.shape();
  if (shape.size() < 2 || shape.back() != shape[shape.size() - 2] ||
      (!location.shape().empty() && location.shape().back() != shape.back())) {
    fail(
        "MultivariateNormal: the location has shape {} and the covariance {}, but must be [n] and "
        "[n, n].",
        to_string(location.shape()), to_string(shape));
  }
  const Value mirrored = transpose(covariance);
  check_parameter("MultivariateNormal", "covariance's relative asymmetry",
                  abs(covariance - mirrored) /
                      (abs(covariance) + abs(mirrored) + 1e-6 * max(flatten(abs(covariance)), 0)),
                  "0: pass the whole matrix, not a factor", [](double x) { return !(x > 0.1); });
  const Value factor = cholesky(covariance);
  check_parameter("MultivariateNormal", "covariance's Cholesky factor", factor,
                  "finite, as it is for a positive definite matrix",
                  [](double x) { return std::isfinite(x); });
  return family.make({expand(location, {.shape = {shape.back()}}), factor});
}

}  // namespace dubito
