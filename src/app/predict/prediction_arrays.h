#pragma once

#include <optional>
#include <vector>

#include "app/predict/predictor.h"
#include "dubito/uncertainty.h"

/// What predict writes as columns of text, as float64 arrays with the same names.
///
/// A classifier's "prediction" is the number of a class. Its "probabilities" and its "set" of ones
/// and zeros are [rows, classes]. The arrays of a regression of several targets are [rows,
/// targets], but for their "correlation", [rows, targets, targets].
namespace dubito {

/// Of one target. With a calibration, the intervals are conformal.
std::vector<RegressionPrediction> summarise_target(const Predictive& predictive, Index target,
                                                   double level, const Calibration* calibration);

/// With no level there are no sets, and a regression has only its "mean", which is much quicker.
Data prediction_arrays(const Predictive& predictive, std::optional<double> level,
                       const Calibration* calibration, int threads, const TailColumns& tails = {});

/// Those of all the source's rows, with "outside_training" unless they are images. The
/// explanations are named as their columns, each [rows] or [rows, targets]. Each label, token or
/// pixel counts as a row, and tokens have "padding".
Data prediction_arrays(const Predictor& predictor, const DataSource& source,
                       std::optional<double> level, const Console& console,
                       const TailColumns& tails = {}, bool explain = false);

}  // namespace dubito
