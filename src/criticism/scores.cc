#include "dubito/scores.h"

#include <limits>

#include "criticism/scorecard.h"

namespace dubito {
namespace {

double value_of(const Scores& scores, std::string_view key) {
  return find_score(scores, key).value_or(std::numeric_limits<double>::quiet_NaN());
}

RegressionScores regression_scores(Index rows, const Scores& scores) {
  return {.rows = rows,
          .rmse = value_of(scores, "rmse"),
          .nll = value_of(scores, "nll"),
          .crps = value_of(scores, "crps"),
          .coverage = value_of(scores, "coverage"),
          .interval_width = value_of(scores, "interval_width"),
          .mae = value_of(scores, "mae"),
          .bias = value_of(scores, "bias")};
}

}  // namespace

ClassScores score_classes(const Predictive& predictive, const Tensor& labels, Index bins) {
  Scorecard scorecard({.bins = bins});
  require_labels(predictive, labels);
  scorecard.add(predictive, labels);
  const Scores scores = scorecard.means();
  return {.rows = scorecard.rows(),
          .accuracy = value_of(scores, "accuracy"),
          .nll = value_of(scores, "nll"),
          .brier = value_of(scores, "brier"),
          .ece = value_of(scores, "ece"),
          .entropy = value_of(scores, "entropy"),
          .expected_entropy = value_of(scores, "expected_entropy"),
          .mutual_information = value_of(scores, "mutual_information"),
          .aleatoric = value_of(scores, "aleatoric"),
          .epistemic = value_of(scores, "epistemic")};
}

RegressionScores score_regression(const Predictive& predictive, const Tensor& targets,
                                  double level) {
  Scorecard scorecard({.level = level});
  require_targets(predictive, targets);
  scorecard.add(predictive, targets);
  RegressionScores scores = regression_scores(scorecard.rows(), scorecard.means());
  if (targets.shape().size() == 1) return scores;
  for (const Scores& own : scorecard.means_by_target()) {
    scores.targets.push_back(regression_scores(scorecard.rows(), own));
  }
  return scores;
}

std::map<std::string, double> score_all(const Predictive& predictive, const Tensor& observed,
                                        const ScoreOptions& options) {
  Scorecard scorecard({.level = options.level, .bins = options.bins});
  scorecard.add(predictive, observed);
  if (options.out_of_distribution) scorecard.add_foreign(*options.out_of_distribution);
  std::map<std::string, double> scores;
  for (const auto& [key, value] : scorecard.assess().scores) scores[key] = value;
  return scores;
}

}  // namespace dubito
