#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "report/report.h"

/// Reports with made-up but plausible figures.
namespace dubito {

inline void set_score(Scores& scores, const std::string& key, double value) {
  std::erase_if(scores, [&](const Score& score) { return score.key == key; });
  scores.push_back({key, value});
}

inline void set_scores(Trial& trial, const Scores& changes) {
  for (const Score& change : changes) set_score(trial.clean.scores, change.key, change.value);
}

inline Histogram bell(const std::string& site, double width) {
  Histogram histogram{site, -4 * width, 4 * width};
  for (double z = -3.9; z < 4; z += 0.2) histogram.shares.push_back(0.08 * std::exp(-z * z / 2));
  return histogram;
}

inline Curve rising_curve(double top, double power) {
  Curve curve;
  for (int i = 1; i <= 20; ++i) curve.push_back({i / 20.0, top * std::pow(i / 20.0, power)});
  return curve;
}

/// A sound classifier of 10,000 images. A larger `flaw` makes it worse.
inline Trial class_trial(double flaw = 0) {
  Trial trial{.seconds = 30 / (1 + 10 * flaw), .clean = {.rows = 10'000}};
  trial.clean.scores = {{"accuracy", 0.9 - flaw / 10},
                        {"nll", 0.3 + flaw},
                        {"brier", 0.15 + flaw / 4},
                        {"ece", 0.006 + flaw / 10},
                        {"ece_low", 0.004},
                        {"ece_high", 0.011},
                        {"ece_floor", 0.005},
                        {"ece_floor_high", 0.008},
                        {"confidence", 0.902},
                        {"entropy", 0.28},
                        {"baseline_accuracy", 0.1},
                        {"baseline_nll", 2.303},
                        {"error_auroc_entropy", 0.9},
                        {"error_auroc_confidence", 0.91 - flaw / 9}};
  for (const Index rows : {0, 0, 0, 4, 21, 75, 130, 260, 310, 330, 370, 450, 600, 950, 6500}) {
    const double confidence = (trial.clean.reliability.size() + 0.6) / 15;
    trial.clean.reliability.push_back({rows, confidence, confidence * (1 - flaw / 3)});
  }
  for (const char* measure : {"confidence", "entropy", "mutual_information"}) {
    trial.clean.risk[measure] = rising_curve(0.1 + flaw / 10, 5 - 2 * flaw);
  }
  for (const auto& [shift, levels, last] : {std::tuple{"noise", 12, 1}, {"rotation", 24, 180}}) {
    for (int level = 0; level <= levels; ++level) {
      const double harm = 1 - std::exp(-(3 + 3 * flaw) * level / levels);
      trial.shifted.push_back({shift,
                               1.0 * last * level / levels,
                               {{"accuracy", 0.9 - 0.6 * harm},
                                {"confidence", 0.9 - 0.55 * harm},
                                {"ece", 0.01 + (0.05 + flaw) * harm * harm / 2},
                                {"entropy", 0.28 + (1.5 - flaw) * harm},
                                {"mutual_information", 0.02 + (1 - flaw) * harm * harm / 2},
                                {"aleatoric", 0.12 + 0.4 * std::sqrt(harm) / (1 + flaw)},
                                {"epistemic", 0.01 + 0.2 * harm * (1 - flaw)}}});
    }
  }
  trial.weights = {bell("conv1.weight", 0.3 / (1 + 3 * flaw)), bell("fc1.weight", 0.1)};
  const ImageCase image{41, 1, 0, 0.52, 0.69, {2, 3, 1}, {0, 50, 100, 150, 200, 250}};
  trial.clean.most_certain = trial.clean.least_certain = {image};
  return trial;
}

/// A sound regression of 400 rows.
inline Trial regression_trial(double flaw = 0) {
  Trial trial{.seconds = 2, .clean = {.rows = 400}};
  trial.clean.scores = {{"rmse", 31'000 * (1 + flaw)}, {"nll", 11.6 + flaw},
                        {"crps", 17'000 * (1 + flaw)}, {"coverage", 0.9 - flaw / 3},
                        {"interval_width", 98'000},    {"std", 30'000},
                        {"baseline_rmse", 115'000},    {"error_auroc_std", 0.7}};
  trial.clean.coverage = rising_curve(1, 1 + flaw);
  trial.clean.risk["std"] = rising_curve(31'000 * (1 + flaw), 0.3);
  for (int row = 0; row < 200; ++row) {
    const double mean = 80'000 + 10.0 * row * row;
    const double actual = mean * (1 + 0.2 * std::pow(std::sin(row * row), 7) * (1 + flaw));
    trial.clean.predicted.push_back({actual, mean, 0.83 * mean, 1.17 * mean});
  }
  return trial;
}

inline Report lone_report(const Trial& trial) {
  Report report{
      .title = "A model", .facts = {{"Data", "data.csv"}}, .contenders = {{"m", {trial}}}};
  if (trial.clean.reliability.empty()) {
    report.targets = {"price"};
  } else {
    report.classes = {"cat", "dog"};
  }
  return report;
}

/// A trial on a split of its own for each flaw.
inline MethodTrials contender(const std::string& name, const std::vector<double>& flaws,
                              Trial (*trial_with)(double) = class_trial) {
  MethodTrials made{name};
  for (const double flaw : flaws) {
    made.trials.push_back(trial_with(flaw));
    made.trials.back().split = std::ssize(made.trials) - 1;
  }
  return made;
}

inline Report comparison(const std::vector<MethodTrials>& contenders) {
  Report report = lone_report(contenders.front().trials.front());
  report.contenders = contenders;
  return report;
}

}  // namespace dubito
