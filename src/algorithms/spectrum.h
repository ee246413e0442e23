#pragma once

#include <span>
#include <vector>

#include "dubito/tensor.h"

/// All that needs Eigen, which is slow to compile.
namespace dubito::algorithms {

/// Of a symmetric matrix.
struct Spectrum {
  std::vector<double> values;   ///< In rising order.
  std::vector<double> vectors;  ///< One on each line.
};

/// Throws InferenceError if the matrix is not finite.
Spectrum spectrum_of(const std::vector<double>& matrix, Index size);

/// A unit vector along which the target's standard deviation is `scale`.
struct PrincipalAxis {
  std::vector<double> direction;
  double scale = 1;
};

/// The axes of the covariance S with S G S = X, for the covariances X of some positions and G of
/// their gradients, each [size][size]. For a Gaussian that is exact once there are more draws than
/// dimensions, however little they have mixed. Axes whose scale is near 1 are left out, since
/// they are mostly noise. There are none if a covariance is not finite.
std::vector<PrincipalAxis> principal_axes(std::span<const double> positions,
                                          std::span<const double> gradients, Index size);

}  // namespace dubito::algorithms
