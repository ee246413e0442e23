#include "posterior/conformal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

/// Keeps rounding from raising a rank that is whole, or from parting a score from its equal.
constexpr double slack = 1e-9;

const Calibration& calibration_of(const Posterior& posterior, double level) {
  require_level(level);
  const std::optional<Calibration>& calibration = PosteriorContents::of(posterior).calibration;
  if (!calibration) fail("conformal prediction needs a posterior that calibrate has returned.");
  return *calibration;
}

}  // namespace

double conformal_threshold(std::span<const double> scores, double level) {
  const double rank = std::max(std::ceil((std::ssize(scores) + 1) * level - slack), 1.0);
  if (rank > std::ssize(scores)) return std::numeric_limits<double>::infinity();
  return scores[static_cast<std::size_t>(rank) - 1];
}

Index conformal_rows_needed(double level) {
  return std::max<Index>(static_cast<Index>(std::ceil((level - slack) / (1 - level))), 1);
}

void ConformalSet::find(const Calibration& calibration, const ClassMixture& mixture, double level) {
  mixture.log_probabilities(log_probabilities);
  temper(log_probabilities, 1 / calibration.factors.front());
  const Index top = std::ranges::max_element(log_probabilities) - log_probabilities.begin();
  classes.clear();
  classes.reserve(mixture.classes());
  for (Index k = 0; k < mixture.classes(); ++k) {
    const double threshold =
        conformal_threshold(calibration.scores[calibration.by_class ? k : 0], level);
    if (k == top || -log_probabilities[k] <= threshold + slack) classes.push_back(k);
  }
}

std::vector<Index> conformal_set(const Calibration& calibration, const ClassMixture& mixture,
                                 double level) {
  ConformalSet set;
  set.find(calibration, mixture, level);
  std::ranges::stable_sort(set.classes, std::greater(),
                           [&](Index k) { return set.log_probabilities[k]; });
  return std::move(set.classes);
}

Interval conformal_interval(const Calibration& calibration, const RegressionMixture& mixture,
                            double level, Index target) {
  const double threshold = conformal_threshold(calibration.scores[target], level);
  const double reach = (threshold + slack) * mixture.spread();
  return {mixture.mean() - reach, mixture.mean() + reach};
}

std::vector<std::vector<Index>> conformal_sets(const Posterior& posterior,
                                               const Predictive& predictive, double level) {
  const Calibration& calibration = calibration_of(posterior, level);
  ClassMixture mixture(predictive);
  if (calibration.by_class && mixture.classes() != std::ssize(calibration.scores)) {
    fail("the predictive has {} classes, but the posterior has {}.", mixture.classes(),
         calibration.scores.size());
  }
  std::vector<std::vector<Index>> sets;
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    sets.push_back(conformal_set(calibration, mixture, level));
  }
  return sets;
}

std::vector<Interval> conformal_intervals(const Posterior& posterior, const Predictive& predictive,
                                          double level, Index target) {
  return conformal_intervals(calibration_of(posterior, level), predictive, level, target);
}

std::vector<Interval> conformal_intervals(const Calibration& calibration,
                                          const Predictive& predictive, double level,
                                          Index target) {
  if (target < 0 || target >= std::ssize(calibration.factors)) {
    fail("target is {}, but the posterior has {}.", target, calibration.factors.size());
  }
  RegressionMixture mixture(select_target(predictive, target));
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<Interval> intervals(mixture.rows(), {nan, nan});
  for (Index row = 0; row < mixture.rows(); ++row) {
    if (mixture.select(row))
      intervals[row] = conformal_interval(calibration, mixture, level, target);
  }
  return intervals;
}

}  // namespace dubito
