#pragma once

#include <span>
#include <vector>

#include "dubito/uncertainty.h"

namespace dubito {

/// The predictive distribution over classes of one row at a time. A logit of -infinity is a
/// probability of 0. A draw that is no distribution (NaN, +infinity) makes every result NaN.
class ClassMixture {
 public:
  /// Throws InputError unless `predictive` is a well-formed categorical one.
  explicit ClassMixture(const Predictive& predictive);

  [[nodiscard]] Index rows() const { return logits_.shape()[0]; }
  [[nodiscard]] Index classes() const { return logits_.shape()[2]; }

  /// Chooses the row that the functions below describe.
  void select(Index row);

  [[nodiscard]] ClassPrediction summary() const;
  [[nodiscard]] UncertaintyMatrices matrices() const;

  /// The log of the mean probability of `label`, finite even where that mean underflows.
  [[nodiscard]] double log_probability(Index label) const;
  [[nodiscard]] std::vector<double> log_probabilities() const;  ///< Likewise, of every class.

  /// [draws, classes]
  [[nodiscard]] std::span<const double> log_probabilities_by_draw() const {
    return log_probabilities_;
  }

 private:
  [[nodiscard]] Index draws() const { return logits_.shape()[1]; }

  Tensor logits_;
  std::vector<double> log_probabilities_;  ///< [draws, classes]
  std::vector<double> probabilities_;      ///< [draws, classes]
  std::vector<double> mean_;               ///< [classes]
};

}  // namespace dubito
