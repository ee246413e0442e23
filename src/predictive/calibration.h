#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dubito/predictive.h"

namespace dubito {

/// What held-out rows taught a model about its own confidence, as docs/calibration.md describes.
struct Calibration {
  /// A classifier's temperature, or how far each target's predictive is stretched. Above 1, each
  /// makes the model less sure.
  std::vector<double> factors{};

  /// The rows' conformal scores in rising order: one group for each target, one for each class if
  /// `by_class`, and else just one.
  std::vector<std::vector<double>> scores{};
  bool by_class = false;

  Index rows = 0;
  Index draws = 0;                ///< Behind each of their predictions.
  std::uint64_t fingerprint = 0;  ///< Of those rows, to notice when they are passed off as new.

  /// A classifier's one group of scores again, split by class and each in rising order. With them,
  /// sets hold their level within each class that has the rows for it. Empty if `by_class`.
  std::vector<std::vector<double>> class_scores{};
};

/// Applies such factors. The result has the same draws, in double.
Predictive recalibrated(std::span<const double> factors, Predictive predictive);

/// Turns log probabilities into those proportional to p^(1 / temperature).
void temper(std::span<double> log_probabilities, double temperature);

/// Throws InputError unless the calibration is one of a model with this many classes (0 for a
/// regression) and targets.
void check_calibration(const Calibration& calibration, Index classes, Index targets);

}  // namespace dubito
