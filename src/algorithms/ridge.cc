#include "algorithms/ridge.h"

#include <numeric>
#include <utility>

namespace dubito {

double SparseRows::times(Index row, std::span<const double> weights) const {
  double sum = 0;
  for (const std::int32_t column : rows[row]) sum += column_scales[column] * weights[column];
  return row_scales[row] * sum;
}

std::vector<double> ridge_regression(const SparseRows& x, std::span<const double> y,
                                     std::span<const Index> rows, double ridge) {
  constexpr int most_steps = 30;
  const std::size_t size = x.column_scales.size();
  const auto transposed_times = [&](const auto& value_of) {
    std::vector<double> sums(size);
    for (const Index row : rows) {
      const double value = x.row_scales[row] * value_of(row);
      for (const std::int32_t column : x.rows[row]) sums[column] += value;
    }
    for (std::size_t j = 0; j < size; ++j) sums[j] *= x.column_scales[j];
    return sums;
  };
  const auto inner = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };

  std::vector<double> weights(size);
  std::vector<double> residual = transposed_times([&](Index row) { return y[row]; });
  std::vector<double> direction = residual;
  double squares = inner(residual, residual);
  const double enough = 1e-4 * squares;
  for (int step = 0; step < most_steps && squares > enough; ++step) {
    std::vector<double> image =
        transposed_times([&](Index row) { return x.times(row, direction); });
    for (std::size_t j = 0; j < size; ++j) image[j] += ridge * direction[j];
    const double length = squares / inner(direction, image);
    for (std::size_t j = 0; j < size; ++j) {
      weights[j] += length * direction[j];
      residual[j] -= length * image[j];
    }
    const double earlier = std::exchange(squares, inner(residual, residual));
    for (std::size_t j = 0; j < size; ++j)
      direction[j] = residual[j] + squares / earlier * direction[j];
  }
  return weights;
}

}  // namespace dubito
