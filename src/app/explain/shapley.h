#pragma once

#include <string>
#include <vector>

#include "app/predict/predictor.h"

namespace dubito {

/// Shares each row's prediction and its doubt among a table's columns, by their Shapley values
/// against the model's background rows (Strumbelj and Kononenko 2014).
///
/// The prediction is a regression's mean, the probability of the second of two classes, or else
/// that of the predicted class. The doubt is the standard deviation, or the entropy.
class Explainer {
 public:
  /// Throws InputError unless the model reads a table. The predictor must outlive it.
  explicit Explainer(const Predictor& predictor);

  /// "baseline", "effect_<column>", "baseline_doubt" and "doubt_<column>".
  [[nodiscard]] std::vector<std::string> names() const;

  /// As [rows, targets, names]. A baseline and its shares add up to what `predictive`, which is of
  /// these rows, gives.
  [[nodiscard]] std::vector<double> explain(const Examples& rows, const Predictive& predictive,
                                            const Console& console) const;

 private:
  [[nodiscard]] Predictive predict(std::vector<double> features, DrawOptions options) const;
  [[nodiscard]] std::vector<double> rough_shares(const Tensor& rows, Index walks_each,
                                                 bool all_draws) const;
  [[nodiscard]] std::vector<double> centred_shares(const Tensor& rows) const;

  const Predictor& predictor_;
  std::vector<std::vector<Index>> features_;  ///< Of each column.
  std::vector<double> background_;
  std::vector<std::vector<Index>> orders_;  ///< Of the columns, for each background row.
  std::vector<double> baselines_;           ///< Of each quantity.
  std::vector<double> offsets_;             ///< [quantities, columns]
};

}  // namespace dubito
