#include "criticism/aggregates.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/shape.h"
#include "criticism/calibration_error.h"
#include "criticism/doubts.h"
#include "criticism/ranking.h"
#include "criticism/subgroups.h"

namespace dubito {
namespace {

using Values = std::vector<double>;

template <class Row, class Field>
Values column(const std::vector<Row>& rows, const Field& field) {
  Values values;
  values.reserve(rows.size());
  for (const Row& row : rows) values.push_back(std::invoke(field, row));
  return values;
}

double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / std::ssize(values);
}

template <class Row, class Field>
double weighted_mean(const std::vector<Row>& rows, const Field& field) {
  double sum = 0;
  double weight = 0;
  for (const Row& row : rows) {
    sum += row.weight * std::invoke(field, row);
    weight += row.weight;
  }
  return sum / weight;
}

template <class Row>
void describe_weights(Assessment& assessment, const std::vector<Row>& rows) {
  assessment.mean_weight = mean_of(column(rows, &Row::weight));
  assessment.efficiency = assessment.mean_weight / weighted_mean(rows, &Row::weight);
}

std::vector<TopPrediction> top_predictions_of(const std::vector<ClassRow>& rows) {
  std::vector<TopPrediction> predictions;
  predictions.reserve(rows.size());
  for (const ClassRow& row : rows)
    predictions.push_back({row.confidence, row.right > 0, row.weight});
  return predictions;
}

/// Judges each measure by the order in which it puts the rows. A loss above `tolerated` is an
/// error, and `as_risk` turns a mean loss into what is reported.
void add_rankings(Assessment& assessment, const std::vector<Doubt>& doubts, const Values& losses,
                  const Values& weights, double tolerated, double (*as_risk)(double)) {
  constexpr Index points = 50;
  const Index rows = std::ssize(losses);
  for (const auto& [name, own, foreign] : doubts) {
    Values risks = selective_risks(own, losses, weights);
    for (double& risk : risks) risk = as_risk(risk);
    if (name == doubts.front().name) assessment.scores.push_back({"aurc", mean_of(risks)});
    for (Index point = 1; point <= points; ++point) {
      assessment.risk[name].push_back(
          {static_cast<double>(point) / points, risks[divide_up(point * rows, points) - 1]});
    }
    std::vector<RankedRow> ranked(rows);
    for (Index i = 0; i < rows; ++i) ranked[i] = {own[i], losses[i] > tolerated, weights[i]};
    assessment.scores.push_back({"error_auroc_" + name, auroc(std::move(ranked))});
  }
  for (const auto& [name, own, foreign] : doubts) {
    if (foreign.empty()) continue;
    std::vector<RankedRow> ranked(rows);
    for (Index i = 0; i < rows; ++i) ranked[i] = {own[i], false, weights[i]};
    for (const double doubt : foreign) ranked.push_back({doubt, true});
    assessment.scores.push_back({"ood_auroc_" + name, auroc(std::move(ranked))});
  }
}

/// How well the probability of the second of two classes finds its rows.
void add_discrimination(Assessment& assessment, const std::vector<ClassRow>& rows) {
  constexpr std::array thresholds{0.01, 0.02, 0.05, 0.1, 0.2,  0.3,  0.4, 0.5,
                                  0.6,  0.7,  0.8,  0.9, 0.95, 0.98, 0.99};
  std::vector<RankedRow> ranked;
  ranked.reserve(rows.size());
  for (const ClassRow& row : rows) ranked.push_back({row.positive, row.label == 1, row.weight});
  for (const double threshold : thresholds) {
    assessment.thresholds.push_back(operating_point(ranked, threshold));
  }
  const Values tied = positive_probabilities(rows);
  for (std::size_t i = 0; i < ranked.size(); ++i) ranked[i].score = tied[i];
  assessment.scores.insert(assessment.scores.end(),
                           {{"auroc", auroc(ranked)},
                            {"average_precision", average_precision(ranked)},
                            {"baseline_average_precision", weighted_mean(rows, &ClassRow::label)}});
}

double target_mean(const std::vector<RegressionRow>& rows) {
  return weighted_mean(rows, &RegressionRow::actual);
}

double target_variance(const std::vector<RegressionRow>& rows) {
  const double mean = target_mean(rows);
  return weighted_mean(
      rows, [&](const RegressionRow& row) { return (row.actual - mean) * (row.actual - mean); });
}

using TargetRows = std::vector<std::vector<RegressionRow>>;

/// The share of the values, over all the targets, that pass a test.
template <class Test>
double share_of(const TargetRows& targets, const Test& test) {
  return mean_of(column(targets, [&](const auto& rows) { return weighted_mean(rows, test); }));
}

/// A value on the end of an interval is counted in part, at random.
double randomised_coverage(const TargetRows& targets, double level) {
  return share_of(targets, [&](const RegressionRow& row) { return row.least_level < level; });
}

/// At 5% to 95% by fives.
Curve coverage_curve(const TargetRows& targets) {
  constexpr int steps = 20;
  Curve curve;
  for (int step = 1; step < steps; ++step) {
    const double level = static_cast<double>(step) / steps;
    curve.push_back({level, randomised_coverage(targets, level)});
  }
  return curve;
}

Values pit_shares(const TargetRows& targets) {
  constexpr int bins = 10;
  Values shares(bins);
  for (int bin = 0; bin < bins; ++bin) {
    shares[bin] = share_of(targets, [&](const RegressionRow& row) {
      return std::clamp(std::floor(row.pit * bins), 0.0, bins - 1.0) == bin;
    });
  }
  return shares;
}

}  // namespace

Scores baseline_scores(const std::vector<double>& class_counts) {
  const double rows = std::accumulate(class_counts.begin(), class_counts.end(), 0.0);
  double entropy = 0;
  for (const double count : class_counts) {
    if (count > 0) entropy -= count / rows * std::log(count / rows);
  }
  return {{"baseline_accuracy", std::ranges::max(class_counts) / rows}, {"baseline_nll", entropy}};
}

Scores mean_scores(const std::vector<ClassRow>& rows, const ScoringOptions& options) {
  const auto mean = [&](double ClassRow::*field) { return weighted_mean(rows, field); };
  Scores scores{
      {"accuracy", mean(&ClassRow::right)},
      {"nll", mean(&ClassRow::nll)},
      {"brier", mean(&ClassRow::brier)},
      {"ece", calibration_error(equal_width_bins(top_predictions_of(rows), options.bins))},
      {"entropy", mean(&ClassRow::entropy)},
      {"expected_entropy", mean(&ClassRow::expected_entropy)},
      {"mutual_information", mean(&ClassRow::mutual_information)},
      {"aleatoric", mean(&ClassRow::aleatoric)},
      {"epistemic", mean(&ClassRow::epistemic)},
      {"confidence", mean(&ClassRow::confidence)}};
  if (options.calibration == nullptr) return scores;
  scores.push_back({"set_coverage", mean(&ClassRow::in_set)});
  scores.push_back({"set_size", mean(&ClassRow::set_size)});
  return scores;
}

Scores mean_scores(const std::vector<RegressionRow>& rows) {
  const auto mean = [&](const auto& field) { return weighted_mean(rows, field); };
  return {{"rmse", std::sqrt(mean(&RegressionRow::squared_error))},
          {"nll", mean(&RegressionRow::nll)},
          {"crps", mean(&RegressionRow::crps)},
          {"coverage", mean(&RegressionRow::covered)},
          {"interval_width", mean(&RegressionRow::interval_width)},
          {"std", mean(&RegressionRow::std)},
          {"aleatoric_variance", mean(&RegressionRow::aleatoric_variance)},
          {"epistemic_variance", mean(&RegressionRow::epistemic_variance)},
          {"mae", mean([](const RegressionRow& row) { return std::abs(row.mean - row.actual); })},
          {"bias", mean([](const RegressionRow& row) { return row.mean - row.actual; })}};
}

void add_findings(Assessment& assessment, const std::vector<ClassRow>& rows,
                  const std::vector<ClassRow>& foreign, Index bins) {
  const std::vector<TopPrediction> predictions = top_predictions_of(rows);
  assessment.reliability = equal_width_bins(predictions, bins);
  const ErrorSpread spread = calibration_error_spread(predictions, bins);
  Scores& scores = assessment.scores;
  scores.insert(scores.end(),
                {{"ece_low", spread.low},
                 {"ece_high", spread.high},
                 {"ece_floor", spread.floor},
                 {"ece_floor_high", spread.floor_high},
                 {"ece_equal_mass", calibration_error(equal_mass_bins(predictions, bins))}});
  Values& counts = assessment.class_counts;
  counts.resize(std::ranges::max(rows, {}, &ClassRow::label).label + 1);
  for (const ClassRow& row : rows) counts[row.label] += row.weight;
  std::ranges::copy(baseline_scores(counts), std::back_inserter(scores));
  describe_weights(assessment, rows);
  assessment.classes = by_class(rows);
  assessment.tenths = {by_tenth(rows)};

  add_rankings(assessment, doubts_of(rows, foreign),
               column(rows, [](const ClassRow& row) { return 1 - row.right; }),
               column(rows, &ClassRow::weight), /*tolerated=*/0, [](double rate) { return rate; });
  if (!std::isnan(rows.front().positive)) add_discrimination(assessment, rows);
}

void add_findings(Assessment& assessment, const std::vector<std::vector<RegressionRow>>& targets,
                  const std::vector<RegressionRow>& foreign, const ScoringOptions& options) {
  assessment.coverage = coverage_curve(targets);
  if (options.calibration == nullptr) assessment.pit = pit_shares(targets);
  if (share_of(targets, &RegressionRow::own_chance) > 1e-3) {
    assessment.scores.push_back(
        {"randomised_coverage", randomised_coverage(targets, options.level)});
  }
  const auto gap = [](const CurvePoint& point) { return std::abs(point.y - point.x); };
  assessment.scores.push_back({"calibration_error", mean_of(column(assessment.coverage, gap))});
  assessment.scores.push_back(
      {"baseline_rmse", std::sqrt(mean_of(column(targets, target_variance)))});
  assessment.target_means = column(targets, target_mean);
  for (const std::vector<RegressionRow>& own : targets) assessment.tenths.push_back(by_tenth(own));
  describe_weights(assessment, targets.front());

  const std::vector<RegressionRow>& rows = targets.front();
  const Index shown = std::min<Index>(std::ssize(rows), 200);
  for (Index i = 0; i < shown; ++i) {
    const RegressionRow& row = rows[i * std::ssize(rows) / shown];
    assessment.predicted.push_back({row.actual, row.mean, row.lower, row.upper});
  }

  const Values losses = column(rows, &RegressionRow::squared_error);
  Values sorted = losses;
  std::ranges::sort(sorted);
  add_rankings(assessment, doubts_of(rows, foreign), losses, column(rows, &RegressionRow::weight),
               /*tolerated=*/sorted[(sorted.size() - 1) * 9 / 10],
               [](double mean_square) { return std::sqrt(mean_square); });
}

}  // namespace dubito
