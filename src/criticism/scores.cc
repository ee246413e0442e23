#include "dubito/scores.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "core/shape.h"
#include "criticism/crps.h"
#include "posterior/class_mixture.h"
#include "posterior/parameters.h"
#include "posterior/regression_mixture.h"

namespace dubito {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void require_one_each(std::string_view name, const Tensor& observed, Index rows) {
  if (observed.shape() != Shape{rows}) {
    fail("the {} have shape {}, but a predictive of {} rows needs [{}].", name,
         to_string(observed.shape()), rows, rows);
  }
  if (rows == 0) fail("there are no rows to score.");
}

void require_labels(const Tensor& labels, Index rows, Index classes) {
  require_one_each("labels", labels, rows);
  for (Index row = 0; row < rows; ++row) {
    const double label = labels[row];
    if (label >= 0 && label < classes && label == std::floor(label)) continue;
    fail("labels[{}] is {}, but must be a whole number from 0 to {}.", row, label, classes - 1);
  }
}

void require_targets(const Tensor& targets, Index rows) {
  require_one_each("targets", targets, rows);
  for (Index row = 0; row < rows; ++row) {
    if (std::isfinite(targets[row])) continue;
    fail("targets[{}] is {}, but must be a finite number.", row, targets[row]);
  }
}

/// Bin b holds the confidences in (b / bins, (b + 1) / bins].
Index bin_of(double confidence, Index bins) {
  return std::clamp<Index>(static_cast<Index>(std::ceil(confidence * bins)), 1, bins) - 1;
}

double brier_score(const std::vector<double>& probabilities, Index label) {
  double sum = 0;
  for (Index k = 0; k < std::ssize(probabilities); ++k) {
    const double error = probabilities[k] - (k == label ? 1 : 0);
    sum += error * error;
  }
  return sum;
}

RegressionScores score_one_target(const Predictive& predictive, const Tensor& targets,
                                  double level) {
  RegressionMixture mixture(predictive);
  const Index rows = mixture.rows();
  require_targets(targets, rows);

  RegressionScores sums;
  double squared_error = 0;
  for (Index row = 0; row < rows; ++row) {
    if (!mixture.select(row)) return {rows, nan, nan, nan, nan, nan};
    const RegressionPrediction summary = mixture.summary(level);
    const double target = targets[row];
    squared_error += (summary.mean - target) * (summary.mean - target);
    sums.nll -= mixture.log_density(target);
    sums.crps += crps(mixture, target);
    sums.coverage += summary.lower <= target && target <= summary.upper ? 1 : 0;
    sums.interval_width += summary.upper - summary.lower;
  }
  return {.rows = rows,
          .rmse = std::sqrt(squared_error / rows),
          .nll = sums.nll / rows,
          .crps = sums.crps / rows,
          .coverage = sums.coverage / rows,
          .interval_width = sums.interval_width / rows};
}

/// The targets are independent within a draw, so the product over them comes before the mean.
double joint_nll(std::vector<RegressionMixture>& mixtures, const Tensor& targets) {
  const Index rows = targets.shape()[0];
  double nll = 0;
  for (Index row = 0; row < rows; ++row) {
    std::vector<double> joint;
    for (Index k = 0; k < std::ssize(mixtures); ++k) {
      if (!mixtures[k].select(row)) return nan;
      const auto each = mixtures[k].log_densities(targets[row * std::ssize(mixtures) + k]);
      joint.resize(each.size());
      for (std::size_t draw = 0; draw < each.size(); ++draw) joint[draw] += each[draw];
    }
    nll -= log_mean_exp(joint);
  }
  return nll / rows;
}

RegressionScores score_jointly(const Predictive& predictive, const Tensor& targets, double level) {
  const Shape& shape = parameter_of(predictive, "location", {"rows", "draws", "targets"}).shape();
  const Index rows = shape[0];
  const Index count = shape[2];
  if (targets.shape() != Shape{rows, count}) {
    fail("the targets have shape {}, but the predictive needs [{}, {}].",
         to_string(targets.shape()), rows, count);
  }
  RegressionScores scores{.rows = rows};
  std::vector<RegressionMixture> mixtures;
  for (Index k = 0; k < count; ++k) {
    std::vector<double> column(rows);
    for (Index row = 0; row < rows; ++row) column[row] = targets[row * count + k];
    const Predictive marginal = select_target(predictive, k);
    const RegressionScores own = score_one_target(marginal, Tensor({rows}, column), level);
    scores.rmse += own.rmse * own.rmse / count;
    scores.crps += own.crps / count;
    scores.coverage += own.coverage / count;
    scores.interval_width += own.interval_width / count;
    scores.targets.push_back(own);
    mixtures.emplace_back(marginal);
  }
  scores.rmse = std::sqrt(scores.rmse);
  scores.nll = joint_nll(mixtures, targets);
  return scores;
}

}  // namespace

// One row that is no distribution makes every score NaN: leaving it out, or counting it as a
// single miss, would let a diverged model look good.

ClassScores score_classes(const Predictive& predictive, const Tensor& labels, Index bins) {
  constexpr Index most_bins = 1'000'000;
  if (bins < 1 || bins > most_bins) fail("bins is {}, but must be from 1 to {}.", bins, most_bins);
  ClassMixture mixture(predictive);
  const Index rows = mixture.rows();
  require_labels(labels, rows, mixture.classes());

  ClassScores scores{.rows = rows};
  std::vector<double> gaps(bins);  // The right answers in each bin, less their confidences.
  for (Index row = 0; row < rows; ++row) {
    mixture.select(row);
    const ClassPrediction summary = mixture.summary();
    if (std::isnan(summary.confidence)) return {rows, nan, nan, nan, nan, nan, nan, nan, nan, nan};
    const auto label = static_cast<Index>(labels[row]);
    const double right = summary.prediction == label ? 1 : 0;
    gaps[bin_of(summary.confidence, bins)] += right - summary.confidence;
    scores.accuracy += right;
    scores.nll -= mixture.log_probability(label);
    scores.brier += brier_score(summary.probabilities, label);
    scores.entropy += summary.entropy;
    scores.expected_entropy += summary.expected_entropy;
    scores.mutual_information += summary.mutual_information;
    scores.aleatoric += summary.aleatoric;
    scores.epistemic += summary.epistemic;
  }
  for (const double gap : gaps) scores.ece += std::abs(gap);
  for (double* sum : {&scores.accuracy, &scores.nll, &scores.brier, &scores.ece, &scores.entropy,
                      &scores.expected_entropy, &scores.mutual_information, &scores.aleatoric,
                      &scores.epistemic}) {
    *sum /= rows;
  }
  return scores;
}

RegressionScores score_regression(const Predictive& predictive, const Tensor& targets,
                                  double level) {
  require_level(level);
  const auto location = predictive.parameters.find("location");
  const bool several =
      location != predictive.parameters.end() && location->second.shape().size() == 3;
  return several ? score_jointly(predictive, targets, level)
                 : score_one_target(predictive, targets, level);
}

}  // namespace dubito
