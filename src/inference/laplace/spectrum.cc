// Kept apart because Eigen is slow to compile.

// Neither threads nor the processor's cache sizes may change the order of its sums.
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_CPUID
#include <Eigen/Eigenvalues>

#include "dubito/error.h"
#include "inference/laplace/linear_algebra.h"

namespace dubito {

Spectrum spectrum_of(const std::vector<double>& matrix, Index size) {
  const Eigen::Map<const Eigen::MatrixXd> symmetric(matrix.data(), size, size);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  if (solver.info() != Eigen::Success) {
    throw InferenceError(
        "laplace: the curvature at the mode is not finite. Try a lower learning-rate.");
  }
  const double* values = solver.eigenvalues().data();
  const double* vectors = solver.eigenvectors().data();
  return {.values = {values, values + size}, .vectors = {vectors, vectors + size * size}};
}

}  // namespace dubito
