#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// A matrix whose element (i, j), where it is not 0, is row_scales[i] * column_scales[j].
struct SparseRows {
  std::vector<std::vector<std::int32_t>> rows{};  ///< The columns that each has.
  std::vector<double> row_scales{};
  std::vector<double> column_scales{};

  [[nodiscard]] double times(Index row, std::span<const double> weights) const;
};

/// The w that makes |X w - y|^2 + ridge |w|^2 least over the given rows, to about two digits, by
/// conjugate gradients.
std::vector<double> ridge_regression(const SparseRows& x, std::span<const double> y,
                                     std::span<const Index> rows, double ridge);

}  // namespace dubito
