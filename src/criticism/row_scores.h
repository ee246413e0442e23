#pragma once

#include <limits>
#include <vector>

#include "dubito/uncertainty.h"
#include "predictive/calibration.h"
#include "predictive/site_elements.h"

/// All that scoring needs of each row, once its draws are gone. A row whose draws are no
/// distribution is NaN throughout.
namespace dubito {

struct ScoringOptions {
  double level = 0.9;
  Index bins = 15;
  int threads = 1;
  const Calibration* calibration = nullptr;  ///< Makes the sets and intervals conformal.
};

struct ClassRow {
  Index label = 0;
  Index prediction = 0;
  double right = 0;
  double nll = 0;
  double brier = 0;
  double confidence = 0;
  double entropy = 0;
  double expected_entropy = 0;
  double mutual_information = 0;
  double aleatoric = 0;
  double epistemic = 0;
  double in_set = std::numeric_limits<double>::quiet_NaN();  ///< NaN without a calibration.
  double set_size = 0;
  /// The probability of the second class if there are just two, and else NaN.
  double positive = std::numeric_limits<double>::quiet_NaN();
  double weight = 1;
};

struct RegressionRow : RegressionPrediction {
  double actual = 0;
  double squared_error = 0;
  double nll = 0;
  double crps = 0;
  double covered = 0;
  double interval_width = 0;
  double least_level = 0;  ///< Of the intervals that hold the actual value.
  double weight = 1;
  double pit = 0;
  double own_chance = 0;  ///< Of exactly the actual value.
};

/// Throws InputError unless there is a class for each element of the predictive's rows.
void require_labels(const Predictive& predictive, const Tensor& labels);

/// Throws InputError unless the targets are finite, and [rows, the site's shape...].
void require_targets(const Predictive& predictive, const Tensor& targets);

// These take checked labels and targets.

std::vector<ClassRow> score_class_rows(const Predictive& predictive, const Tensor& labels,
                                       const ScoringOptions& options);

/// Of one target among however many there are. `first` is the number of rows before these.
std::vector<RegressionRow> score_regression_rows(const Predictive& predictive,
                                                 const Tensor& targets, Index target, Index first,
                                                 const ScoringOptions& options);

/// Of all the targets at once.
std::vector<double> joint_nll(const Predictive& predictive, const Tensor& targets);

/// 1 for each row whose joint region holds all its targets. The predictive has a correlation.
std::vector<double> jointly_covered(const Predictive& predictive, const Tensor& targets,
                                    double level);

}  // namespace dubito
