#pragma once

#include <optional>
#include <vector>

#include "dubito/predictive.h"

/// What a Predictive says about each row. Logarithms are natural.
namespace dubito {

struct Interval {
  double lower = 0;
  double upper = 0;
};

struct ClassPrediction {
  Index prediction = 0;   ///< The most probable class; the first, if tied.
  double confidence = 0;  ///< Its probability.
  double entropy = 0;     ///< Of the mean probabilities.
  double expected_entropy = 0;
  double mutual_information = 0;
  double aleatoric = 0;  ///< The trace of UncertaintyMatrices::aleatoric.
  double epistemic = 0;  ///< The trace of UncertaintyMatrices::epistemic.
  std::vector<double> probabilities{};
};

/// Of a categorical or bernoulli site, each of whose elements counts as a row.
std::vector<ClassPrediction> summarise_classes(const Predictive& predictive);

/// Each is [classes, classes], from the draws' probabilities p_t and their mean p.
struct UncertaintyMatrices {
  Tensor aleatoric;  ///< The mean of diag(p_t) - p_t p_t'.
  Tensor epistemic;  ///< The mean of (p_t - p)(p_t - p)'.
};

UncertaintyMatrices uncertainty_matrices(const Predictive& predictive, Index row);

struct RegressionPrediction {
  double mean = 0;
  double std = 0;  ///< Its square is the sum of the two variances.
  double aleatoric_variance = 0;
  double epistemic_variance = 0;
  double lower = 0;  ///< The central interval of the predictive mixture.
  double upper = 0;
};

/// Of any family but the categorical; the intervals of counts end at whole numbers. If a row has
/// several elements, `target` picks one, counting from 0.
std::vector<RegressionPrediction> summarise_regression(const Predictive& predictive,
                                                       double level = 0.9,
                                                       std::optional<Index> target = {});

}  // namespace dubito
