#pragma once

#include <span>
#include <vector>

#include "criticism/assessment.h"
#include "criticism/row_scores.h"

namespace dubito {

/// Scores that build up a chunk of rows at a time, to what one call on all the rows would give.
/// It keeps about 100 bytes of each row, and none of its draws.
///
/// One row that is no distribution makes every score NaN: leaving it out, or counting it as a
/// single miss, would let a diverged model look good.
class Scorecard {
 public:
  /// Throws InputError for an option out of range. The calibration must outlive it.
  explicit Scorecard(const ScoringOptions& options);

  /// `observed` is as score_classes or score_regression take it. `weights` has one for each row,
  /// or none for 1 each. Only their ratios matter, and a row of weight 0 is left out.
  void add(const Predictive& predictive, const Tensor& observed,
           std::span<const double> weights = {});

  /// Rows of another distribution, whose targets are unknown.
  void add_foreign(const Predictive& predictive);

  [[nodiscard]] Index rows() const;
  [[nodiscard]] const std::vector<ClassRow>& class_rows() const { return classes_; }
  [[nodiscard]] std::span<const RegressionRow> first_target_rows() const {
    return targets_.empty() ? std::span<const RegressionRow>() : targets_.front();
  }

  // These need at least one row.

  /// The means over the rows, and ECE. These are quick.
  [[nodiscard]] Scores means() const;
  [[nodiscard]] std::vector<Scores> means_by_target() const;

  /// Those, and all that takes sorting or resampling.
  [[nodiscard]] Assessment assess() const;

 private:
  [[nodiscard]] bool is_sound() const;

  ScoringOptions options_;
  Index given_ = 0;  ///< The rows of a regression so far, whatever their weights.
  std::vector<ClassRow> classes_;
  std::vector<std::vector<RegressionRow>> targets_;
  std::vector<double> joint_nll_;        ///< Of each row, if there are several targets.
  std::vector<double> jointly_covered_;  ///< Likewise, if they have a correlation.

  std::vector<ClassRow> foreign_classes_;
  std::vector<RegressionRow> foreign_targets_;  ///< Of the first.
};

}  // namespace dubito
