#include "dubito/uncertainty.h"

#include <limits>

#include "predictive/class_mixture.h"
#include "predictive/regression_mixture.h"

namespace dubito {

std::vector<ClassPrediction> summarise_classes(const Predictive& predictive) {
  ClassMixture mixture(predictive);
  std::vector<ClassPrediction> predictions(mixture.rows());
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    predictions[row] = mixture.summary();
  }
  return predictions;
}

UncertaintyMatrices uncertainty_matrices(const Predictive& predictive, Index row) {
  ClassMixture mixture(predictive);
  mixture.select(row);
  return mixture.matrices();
}

std::vector<RegressionPrediction> summarise_regression(const Predictive& predictive, double level,
                                                       std::optional<Index> target) {
  require_level(level);
  RegressionMixture mixture =
      target ? RegressionMixture::of_target(predictive, *target) : RegressionMixture(predictive);
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<RegressionPrediction> predictions(mixture.rows(), {nan, nan, nan, nan, nan, nan});
  for (Index row = 0; row < mixture.rows(); ++row) {
    if (mixture.select(row)) predictions[row] = mixture.summary(level);
  }
  return predictions;
}

}  // namespace dubito
