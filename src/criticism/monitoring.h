#pragma once

#include <string>
#include <vector>

#include "criticism/profiles.h"
#include "posterior/contents.h"

/// What can be said of a model's new rows without their targets.
namespace dubito {

/// Above it, a row's novelty is that of one training row in a hundred.
inline constexpr double novel_level = 0.99;

struct Estimate {
  double value = 0;
  double lower = 0;
  double upper = 0;
};

/// How one quantity of the new rows compares with training.
struct WatchedChange {
  enum class Subject { novelty, prediction, column };

  Subject subject = Subject::column;
  Index position = 0;  ///< Of the target or the column.
  ProfileChange change{};
  bool drifted = false;
};

struct Monitoring {
  Index rows = 0;
  bool drifted = false;
  Estimate novel_share{};
  Estimate expected{};                   ///< Accuracy or RMSE.
  std::vector<WatchedChange> changes{};  ///< Those that drifted come first, the largest leading.
  std::vector<double> novelty_shares{};  ///< In 20 equal bins.
};

/// The quantities of Novelty::profiles that come from a prediction, each for every row.
std::vector<std::vector<double>> watched_values(const Encoding& encoding,
                                                const Predictive& predictive);

/// Takes one chunk of rows after another, and keeps only counts.
class DriftMonitor {
 public:
  /// The posterior must have an encoding and a novelty, and outlive this.
  DriftMonitor(const PosteriorContents& posterior, int threads);

  /// `cells` are a table's [rows, columns], as CellReader gives them.
  void add(const Predictive& predictive, std::span<const double> cells);

  [[nodiscard]] Index rows() const { return rows_; }

  /// Needs at least one row. The intervals are meant to hold the truth with probability `level`.
  [[nodiscard]] Monitoring finish(double level) const;

 private:
  [[nodiscard]] std::vector<WatchedChange> changes() const;
  [[nodiscard]] Estimate expected(double deviations, double unfamiliar) const;

  const Encoding& encoding_;
  const Novelty& novelty_;
  int threads_;
  Index rows_ = 0;
  Index novel_ = 0;
  double expected_ = 0;  ///< The sum of the rows' confidences or variances.
  double variance_ = 0;  ///< Of the sum of what those predict.
  std::vector<std::vector<double>> counts_;
  std::vector<double> novelty_counts_;
};

}  // namespace dubito
