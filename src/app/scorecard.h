#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "dubito/predictive.h"

namespace dubito {

/// Scores that build up a chunk of rows at a time, to what one call on all the rows would give.
class Scorecard {
 public:
  struct Score {
    std::string_view key;
    double value;
    std::string meaning;
  };

  /// `level` is that of a regression's intervals. Several targets need their names.
  Scorecard(double level, int threads, std::vector<std::string> target_names = {})
      : level_(level), threads_(threads), target_names_(std::move(target_names)) {}

  /// `targets` is [rows, targets].
  void add(const Predictive& predictive, std::span<const double> targets);

  [[nodiscard]] Index rows() const { return rows_; }

  // These need at least one row.
  [[nodiscard]] std::vector<Score> scores() const { return finished(sums_.front()); }
  [[nodiscard]] std::string text() const;

  /// One object. JSON has no infinity or NaN, so such a score is null.
  [[nodiscard]] std::string json() const;

 private:
  [[nodiscard]] std::vector<Score> finished(std::vector<Score> sums) const;
  [[nodiscard]] double calibration_error() const;

  double level_;
  int threads_;
  std::vector<std::string> target_names_;
  Index rows_ = 0;

  /// Over the rows; for "rmse", of its square. Those of each of several targets follow the first.
  std::vector<std::vector<Score>> sums_;

  // ECE is no mean over rows, so it needs each row's label and mean probabilities, as logarithms.
  std::vector<double> labels_;
  std::vector<double> mean_logits_;
};

}  // namespace dubito
