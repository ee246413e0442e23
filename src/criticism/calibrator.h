#pragma once

#include <vector>

#include "dubito/posterior.h"
#include "predictive/calibration.h"

namespace dubito {

/// Learns a Calibration from one chunk of held-out rows after another. It keeps none of their
/// draws.
class Calibrator {
 public:
  explicit Calibrator(bool by_class) : by_class_(by_class) {}

  /// The predictive must be of a posterior that is not calibrated. `observed` is as
  /// score_classes or score_regression take it.
  void add(const Predictive& predictive, const Tensor& observed);

  [[nodiscard]] Index rows() const { return rows_; }

  /// Needs at least one row. It leaves the fingerprint to the caller.
  [[nodiscard]] Calibration finish() const;

 private:
  struct Target {
    std::vector<double> scores{};
    std::vector<double> nll{};  ///< Summed over the rows, for each stretch of a grid.
  };

  void add_classes(const Predictive& predictive, const Tensor& labels);
  void add_target(const Predictive& predictive, const Tensor& targets, Index target);
  [[nodiscard]] double best_temperature() const;

  bool by_class_;
  Index rows_ = 0;
  Index draws_ = 0;
  std::vector<Index> labels_;
  std::vector<std::vector<double>> log_probabilities_;  ///< Pooled over the draws.
  std::vector<Target> targets_;
};

/// The same posterior with that calibration, or with none.
Posterior with_calibration(const Posterior& posterior, std::optional<Calibration> calibration);

}  // namespace dubito
