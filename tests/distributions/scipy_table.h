#pragma once

#include <limits>
#include <ostream>
#include <string>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

inline Tensor array(Shape shape, std::vector<double> numbers) {
  return {std::move(shape), std::move(numbers)};
}

/// What SciPy says of one distribution.
struct ScipyRow {
  std::string name;
  std::vector<Tensor> parameters;
  std::vector<Tensor> points;
  std::vector<double> log_probs;
  std::vector<double> mean;  ///< Empty where there is no formula.
  std::vector<double> variance;

  /// A draw's product with `direction` is at most each edge with the cumulative probability.
  std::vector<double> direction;
  std::vector<double> edges;
  std::vector<double> cumulative;
  double chi_square_limit;  ///< Sound draws pass it but once in 100,000 trials.

  friend std::ostream& operator<<(std::ostream& stream, const ScipyRow& row) {
    return stream << row.name;
  }
};

std::vector<ScipyRow> scipy_table();

}  // namespace dubito
