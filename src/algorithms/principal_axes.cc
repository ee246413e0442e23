#include "algorithms/principal_axes.h"

// Neither threads nor the processor's cache sizes may change the order of Eigen's sums.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#include <Eigen/Eigenvalues>

namespace dubito::algorithms {

std::vector<PrincipalAxis> principal_axes(std::span<const double> positions,
                                          std::span<const double> gradients, Index size) {
  using Matrix = Eigen::MatrixXd;
  using Solver = Eigen::SelfAdjointEigenSolver<Matrix>;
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
