#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dubito/predictive.h"

/// How good a Predictive was. Each score is a mean over rows; rates are fractions.
namespace dubito {

struct ClassScores {
  Index rows = 0;
  double accuracy = 0;
  double nll = 0;
  double brier = 0;  ///< Summed over classes, so from 0 to 2.
  double ece = 0;    ///< Equal-width bins of the top class's confidence.
  double entropy = 0;
  double expected_entropy = 0;
  double mutual_information = 0;
  double aleatoric = 0;
  double epistemic = 0;
};

/// `labels` is [rows], counting classes from 0.
ClassScores score_classes(const Predictive& predictive, const Tensor& labels, Index bins = 15);

struct RegressionScores {
  Index rows = 0;
  double rmse = 0;
  double nll = 0;
  double crps = 0;
  double coverage = 0;                      ///< Of the central intervals at the level asked for.
  double interval_width = 0;                ///< Their mean width.
  std::vector<RegressionScores> targets{};  ///< Each one's own scores, if there are several.
  double mae = 0;
  double bias = 0;  ///< The mean of the prediction less the truth.
};

/// `targets` is [rows], or [rows, targets]. For several, `nll` is that of their joint mixture,
/// `rmse` is over all their errors, and the other scores are means over the targets.
RegressionScores score_regression(const Predictive& predictive, const Tensor& targets,
                                  double level = 0.9);

/// The probability integral transform: for each observed value, the chance of a lower one. It is
/// uniform if the predictive is calibrated. A value with a chance of its own, such as a count, adds
/// a random share of that (Brockwell 2007). A missing value gives NaN.
Tensor pit(const Predictive& predictive, const Tensor& observed, std::uint64_t seed = 0);

struct ScoreOptions {
  double level = 0.9;
  Index bins = 15;
  std::optional<Predictive> out_of_distribution{};  ///< The same model's, of foreign rows.
};

/// Every score of docs/measures.md that applies, by its key: those above, ECE's interval and
/// floor, and how well each measure of uncertainty spots errors and foreign rows.
std::map<std::string, double> score_all(const Predictive& predictive, const Tensor& observed,
                                        const ScoreOptions& options = {});

}  // namespace dubito
