#include "criticism/scorecard.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "core/fail.h"
#include "criticism/aggregates.h"
#include "criticism/calibration_error.h"
#include "predictive/regression_mixture.h"
#include "predictive/row_blocks.h"

namespace dubito {
namespace {

void require_weights(std::span<const double> weights, Index rows) {
  if (!weights.empty() && std::ssize(weights) != rows) {
    fail("there are {} weights, but {} rows to score.", weights.size(), rows);
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (std::isfinite(weights[i]) && weights[i] >= 0) continue;
    fail("weights[{}] is {}, but must be a finite number of at least 0.", i, weights[i]);
  }
}

/// Leaves out the rows of weight 0, and gives the others theirs if they have room for one.
template <class Row>
void append(std::vector<Row>& rows, const std::vector<std::vector<Row>>& blocks,
            std::span<const double> weights = {}) {
  std::size_t next = 0;
  for (const std::vector<Row>& block : blocks) {
    for (const Row& row : block) {
      const double weight = weights.empty() ? 1 : weights[next++];
      if (weight == 0) continue;
      rows.push_back(row);
      if constexpr (std::is_class_v<Row>) rows.back().weight = weight;
    }
  }
}

/// The weighted mean of a value for each of the rows.
double mean_over(const std::vector<RegressionRow>& rows, const std::vector<double>& values) {
  double sum = 0;
  double weight = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sum += rows[i].weight * values[i];
    weight += rows[i].weight;
  }
  return sum / weight;
}

/// The scores of a regression's several targets as one: see docs/measures.md.
Scores combined(const std::vector<Scores>& targets, double joint_nll) {
  Scores scores = targets.front();
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const bool is_root = scores[i].key == "rmse";
    double mean = 0;
    for (const Scores& own : targets) {
      mean += (is_root ? own[i].value * own[i].value : own[i].value) / std::ssize(targets);
    }
    if (scores[i].key == "nll") mean = joint_nll;
    scores[i].value = is_root ? std::sqrt(mean) : mean;
  }
  return scores;
}

}  // namespace

Scorecard::Scorecard(const ScoringOptions& options) : options_(options) {
  require_level(options.level);
  require_bins(options.bins);
}

void Scorecard::add(const Predictive& predictive, const Tensor& observed,
                    std::span<const double> weights) {
  const auto in_blocks = [&](const auto& score) {
    return map_blocks(predictive, options_.threads,
                      [&](const Predictive& block, Index first, Index count) {
                        return score(block, observed.rows(first, count));
                      });
  };
  if (predicts_classes(predictive.family)) {
    require_labels(predictive, observed);
    require_weights(weights, observed.size());
    append(classes_, in_blocks([&](const Predictive& block, const Tensor& labels) {
             return score_class_rows(block, labels, options_);
           }),
           weights);
    return;
  }
  require_targets(predictive, observed);
  require_weights(weights, observed.shape().front());
  targets_.resize(target_count(predictive));
  for (Index k = 0; k < std::ssize(targets_); ++k) {
    const auto score = [&](const Predictive& block, Index first, Index count) {
      return score_regression_rows(block, observed.rows(first, count), k, given_ + first, options_);
    };
    append(targets_[k], map_blocks(predictive, options_.threads, score), weights);
  }
  given_ += observed.shape().front();
  if (targets_.size() > 1) append(joint_nll_, in_blocks(joint_nll), weights);
  if (predictive.correlation.empty()) return;
  append(jointly_covered_, in_blocks([&](const Predictive& block, const Tensor& targets) {
           return jointly_covered(block, targets, options_.level);
         }),
         weights);
}

void Scorecard::add_foreign(const Predictive& predictive) {
  if (predicts_classes(predictive.family)) {
    append(foreign_classes_,
           map_blocks(predictive, options_.threads, [](const Predictive& block, Index, Index rows) {
             const Index labels = rows * target_count(block);
             return score_class_rows(block, Tensor({labels}, std::vector<float>(labels)), {});
           }));
    return;
  }
  for (const RegressionPrediction& row : summarise_regression(predictive, options_.level, 0)) {
    foreign_targets_.push_back({row});
  }
}

Index Scorecard::rows() const {
  return targets_.empty() ? std::ssize(classes_) : std::ssize(targets_.front());
}

bool Scorecard::is_sound() const {
  const auto lacks_mean = [](const RegressionRow& row) { return std::isnan(row.mean); };
  return std::ranges::none_of(classes_,
                              [](const ClassRow& row) { return std::isnan(row.confidence); }) &&
         std::ranges::none_of(
             targets_, [&](const auto& rows) { return std::ranges::any_of(rows, lacks_mean); });
}

std::vector<Scores> Scorecard::means_by_target() const {
  std::vector<Scores> targets;
  targets.reserve(targets_.size());
  for (const std::vector<RegressionRow>& rows : targets_) targets.push_back(mean_scores(rows));
  return targets;
}

Scores Scorecard::means() const {
  if (targets_.size() == 1) return mean_scores(targets_.front());
  if (targets_.size() > 1) {
    Scores scores = combined(means_by_target(), mean_over(targets_.front(), joint_nll_));
    if (jointly_covered_.size() == joint_nll_.size())
      scores.push_back({"joint_coverage", mean_over(targets_.front(), jointly_covered_)});
    return scores;
  }
  if (is_sound()) return mean_scores(classes_, options_);
  Scores scores = mean_scores({ClassRow{}}, options_);
  for (Score& score : scores) score.value = std::numeric_limits<double>::quiet_NaN();
  return scores;
}

Assessment Scorecard::assess() const {
  Assessment assessment{.rows = rows(), .scores = means()};
  if (targets_.size() > 1) assessment.targets = means_by_target();
  if (!is_sound()) return assessment;
  if (targets_.empty()) {
    add_findings(assessment, classes_, foreign_classes_, options_.bins);
  } else {
    add_findings(assessment, targets_, foreign_targets_, options_);
  }
  return assessment;
}

}  // namespace dubito
