#include "criticism/scorecard.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "criticism/calibration_error.h"
#include "criticism/findings.h"
#include "posterior/blocks.h"
#include "posterior/regression_mixture.h"

namespace dubito {
namespace {

template <class Row>
void append(std::vector<Row>& rows, const std::vector<std::vector<Row>>& blocks) {
  for (const std::vector<Row>& block : blocks) rows.insert(rows.end(), block.begin(), block.end());
}

/// The scores of a regression's several targets as one: see docs/measures.md.
Scores combined(const std::vector<Scores>& targets, const std::vector<double>& joint_nll) {
  Scores scores = targets.front();
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const bool is_root = scores[i].key == "rmse";
    double mean = 0;
    for (const Scores& own : targets) {
      mean += (is_root ? own[i].value * own[i].value : own[i].value) / std::ssize(targets);
    }
    if (scores[i].key == "nll") {
      mean = std::reduce(joint_nll.begin(), joint_nll.end()) / std::ssize(joint_nll);
    }
    scores[i].value = is_root ? std::sqrt(mean) : mean;
  }
  return scores;
}

}  // namespace

Scorecard::Scorecard(const ScoringOptions& options) : options_(options) {
  require_level(options.level);
  require_bins(options.bins);
}

void Scorecard::add(const Predictive& predictive, const Tensor& observed) {
  const auto in_blocks = [&](const auto& score) {
    return map_blocks(predictive, options_.threads,
                      [&](const Predictive& block, Index first, Index count) {
                        return score(block, observed.rows(first, count));
                      });
  };
  if (predictive.family == "categorical") {
    require_labels(predictive, observed);
    append(classes_, in_blocks([&](const Predictive& block, const Tensor& labels) {
             return score_class_rows(block, labels, options_);
           }));
    return;
  }
  require_targets(predictive, observed);
  targets_.resize(target_count(predictive));
  for (Index k = 0; k < std::ssize(targets_); ++k) {
    append(targets_[k], in_blocks([&](const Predictive& block, const Tensor& targets) {
             return score_regression_rows(block, targets, k, options_);
           }));
  }
  if (targets_.size() > 1) append(joint_nll_, in_blocks(joint_nll));
}

void Scorecard::add_foreign(const Predictive& predictive) {
  if (predictive.family == "categorical") {
    append(foreign_classes_,
           map_blocks(predictive, options_.threads, [](const Predictive& block, Index, Index rows) {
             return score_class_rows(block, Tensor({rows}, std::vector<float>(rows)), {});
           }));
    return;
  }
  for (const RegressionPrediction& row : summarise_regression(select_target(predictive, 0))) {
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
  if (targets_.size() > 1) return combined(means_by_target(), joint_nll_);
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
    add_findings(assessment, targets_, foreign_targets_);
  }
  return assessment;
}

}  // namespace dubito
