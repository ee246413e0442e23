#pragma once

#include <span>
#include <vector>

#include "predictive/class_mixture.h"

/// A calibration's factors, applied to the draws of one row.
namespace dubito {

/// The temperature acts on the pooled probabilities (Rahaman and Thiery 2021). On each draw's own
/// logits it could not cure the doubt of draws that disagree too much.
class Tempering {
 public:
  /// New log probabilities [draws, classes] for the mixture's row. They last until the next call.
  std::span<const double> apply(const ClassMixture& mixture, double temperature);

 private:
  void move_mean();

  std::vector<double> draws_;
  std::vector<double> pooled_;
  std::vector<double> wanted_;
  std::vector<double> given_;  ///< What each draw gave up.
};

/// Stretches a whole mixture about its mean, so both variances grow alike.
/// Each of the `draws` has `width` parameters, and starts with its location and its scale.
void stretch(std::span<double> draws, Index width, double factor);

}  // namespace dubito
