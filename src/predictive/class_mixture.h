#pragma once

#include <span>
#include <vector>

#include "dubito/uncertainty.h"

namespace dubito {

/// The predictive distribution over classes of one row at a time. A logit of -infinity is a
/// probability of 0. A draw that is no distribution (NaN, +infinity) makes every result NaN.
class ClassMixture {
 public:
  /// With no rows: `assign` gives it one.
  ClassMixture() = default;

  /// Throws InputError unless `predictive` is a well-formed categorical one.
  explicit ClassMixture(const Predictive& predictive);

  [[nodiscard]] Index rows() const { return logits_.shape()[0]; }
  [[nodiscard]] Index classes() const { return classes_; }

  /// Chooses the row that the functions below describe.
  void select(Index row);

  /// Likewise, for a row's logits [draws, classes].
  void assign(std::span<const double> logits, Index classes);

  [[nodiscard]] ClassPrediction summary() const;
  [[nodiscard]] UncertaintyMatrices matrices() const;

  /// The log of the mean probability of `label`, finite even where that mean underflows.
  [[nodiscard]] double log_probability(Index label) const;
  [[nodiscard]] std::vector<double> log_probabilities() const;  ///< Likewise, of every class.

  // The same, into storage that is used again.
  void summary(ClassPrediction& result) const;
  void log_probabilities(std::vector<double>& logs) const;

  /// [draws, classes]
  [[nodiscard]] std::span<const double> log_probabilities_by_draw() const {
    return log_probabilities_;
  }

 private:
  [[nodiscard]] Index draws() const { return std::ssize(probabilities_) / classes_; }
  void pool();

  Tensor logits_;
  Index classes_ = 1;
  std::vector<double> log_probabilities_;  ///< [draws, classes]
  std::vector<double> probabilities_;      ///< [draws, classes]
  std::vector<double> mean_;               ///< [classes]
};

}  // namespace dubito
