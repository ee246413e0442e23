#include "algorithms/spectrum.h"

// Neither threads nor the processor's cache sizes may change the order of Eigen's sums.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#include <Eigen/Eigenvalues>

#include "dubito/error.h"

namespace dubito::algorithms {

using Matrix = Eigen::MatrixXd;
using Solver = Eigen::SelfAdjointEigenSolver<Matrix>;

Spectrum spectrum_of(const std::vector<double>& matrix, Index size) {
  const Solver solver(Matrix(Eigen::Map<const Matrix>(matrix.data(), size, size)));
  if (solver.info() != Eigen::Success) {
    throw InferenceError("the fitted model is not finite. Try a lower rate.");
  }
  const double* values = solver.eigenvalues().data();
  const double* vectors = solver.eigenvectors().data();
  return {.values = {values, values + size}, .vectors = {vectors, vectors + size * size}};
}

std::vector<PrincipalAxis> principal_axes(std::span<const double> positions,
                                          std::span<const double> gradients, Index size) {
  constexpr double ridge = 1e-8;  // Leaves a scale of 1 where the draws never went.
  constexpr double least_variance_ratio = 1.5;
  const auto lifted = [&](std::span<const double> numbers) {
    Matrix matrix = Eigen::Map<const Matrix>(numbers.data(), size, size);
    matrix.diagonal().array() += ridge;
    return matrix;
  };
  const auto between = [](const Matrix& outer, const Matrix& inner) -> Matrix {
    return outer.lazyProduct(inner).eval().lazyProduct(outer);
  };
  const auto power = [](const Solver& solver, double exponent) -> Matrix {
    const Eigen::VectorXd values = solver.eigenvalues().array().pow(exponent);
    const Matrix scaled = solver.eigenvectors() * values.asDiagonal();
    return scaled.lazyProduct(solver.eigenvectors().transpose());
  };

  // S = G^-1/2 (G^1/2 X G^1/2)^1/2 G^-1/2.
  const Solver slopes(lifted(gradients));
  const Solver middle(between(power(slopes, 0.5), lifted(positions)));
  const Solver covariance(between(power(slopes, -0.5), power(middle, 0.5)));
  const Eigen::VectorXd& variances = covariance.eigenvalues();
  if (covariance.info() != Eigen::Success || !variances.allFinite() || variances[0] <= 0) return {};

  std::vector<PrincipalAxis> axes;
  for (Index i = 0; i < size; ++i) {
    if (std::max(variances[i], 1 / variances[i]) < least_variance_ratio) continue;
    const double* direction = covariance.eigenvectors().col(i).data();
    axes.push_back({{direction, direction + size}, std::sqrt(variances[i])});
  }
  return axes;
}

}  // namespace dubito::algorithms
