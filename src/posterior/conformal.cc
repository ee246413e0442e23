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

/// Counting from 1. It is above `rows` if they are too few.
Index conformal_rank(Index rows, double level) {
  return std::max<Index>(static_cast<Index>(std::ceil((rows + 1) * level - slack)), 1);
}

/// Each class's threshold at one level.
///
/// With `class_scores`, count the new row among the held-out ones, under the class being tried. A
/// class is then rare if it has at most `needed` rows. The rare classes form one Mondrian category
/// and each other class its own (Vovk 2012). If the rare rows are too few even together, every
/// class takes at least the threshold of all the rows. The rule treats the new row like any other,
/// so the coverage is exact, both overall and within each class that is not rare.
class ClassThresholds {
 public:
  ClassThresholds(const Calibration& calibration, double level, std::vector<double>& pool)
      : calibration_(calibration),
        level_(level),
        needed_(conformal_rows_needed(level)),
        overall_(conformal_threshold(calibration.scores.front(), level)),
        shared_(overall_) {
    if (calibration.class_scores.empty()) return;
    pool.clear();
    pool.reserve(calibration.scores.front().size());  // Enough for any level.
    for (const std::vector<double>& scores : calibration.class_scores) {
      if (std::ssize(scores) <= needed_) pool.insert(pool.end(), scores.begin(), scores.end());
    }
    pooled_rows_ = std::ssize(pool);
    const Index rank = conformal_rank(pooled_rows_, level);
    if (rank > pooled_rows_) return;
    std::ranges::nth_element(pool, pool.begin() + rank - 1);
    shared_ = pool[rank - 1];
  }

  [[nodiscard]] double of(Index k) const {
    if (calibration_.by_class) return conformal_threshold(calibration_.scores[k], level_);
    if (calibration_.class_scores.empty()) return overall_;
    const std::vector<double>& scores = calibration_.class_scores[k];
    if (std::ssize(scores) < needed_) return shared_;
    const double own = conformal_threshold(scores, level_);
    // The new row lifts a class of just `needed` rows out of the pool.
    const Index rare_rows = pooled_rows_ - (std::ssize(scores) == needed_ ? needed_ : 0);
    return rare_rows > 0 && rare_rows <= needed_ ? std::max(own, overall_) : own;
  }

 private:
  const Calibration& calibration_;
  double level_;
  Index needed_;
  double overall_;
  double shared_;
  Index pooled_rows_ = 0;
};

}  // namespace

double conformal_threshold(std::span<const double> scores, double level) {
  const Index rank = conformal_rank(std::ssize(scores), level);
  if (rank > std::ssize(scores)) return std::numeric_limits<double>::infinity();
  return scores[rank - 1];
}

Index conformal_rows_needed(double level) {
  return std::max<Index>(static_cast<Index>(std::ceil((level - slack) / (1 - level))), 1);
}

std::vector<double> greatest_scores(const Calibration& calibration, Index classes, double level) {
  std::vector<double> pool;
  const ClassThresholds thresholds(calibration, level, pool);
  std::vector<double> scores(classes);
  for (Index k = 0; k < classes; ++k) scores[k] = thresholds.of(k) + slack;
  return scores;
}

void ConformalSet::find(const Calibration& calibration, const ClassMixture& mixture, double level) {
  mixture.log_probabilities(log_probabilities);
  temper(log_probabilities, 1 / calibration.factors.front());
  const Index top = std::ranges::max_element(log_probabilities) - log_probabilities.begin();
  classes.clear();
  classes.reserve(mixture.classes());
  const ClassThresholds thresholds(calibration, level, pool);
  for (Index k = 0; k < mixture.classes(); ++k) {
    if (k == top || -log_probabilities[k] <= thresholds.of(k) + slack) classes.push_back(k);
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
  return mixture.within(threshold + slack);
}

std::vector<std::vector<Index>> conformal_sets(const Posterior& posterior,
                                               const Predictive& predictive, double level) {
  const Calibration& calibration = calibration_of(posterior, level);
  ClassMixture mixture(predictive);
  const Index classes =
      std::ssize(calibration.by_class ? calibration.scores : calibration.class_scores);
  if (classes > 0 && mixture.classes() != classes) {
    fail("the predictive has {} classes, but the posterior has {}.", mixture.classes(), classes);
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
  auto mixture = RegressionMixture::of_target(predictive, target);
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<Interval> intervals(mixture.rows(), {nan, nan});
  for (Index row = 0; row < mixture.rows(); ++row) {
    if (mixture.select(row))
      intervals[row] = conformal_interval(calibration, mixture, level, target);
  }
  return intervals;
}

}  // namespace dubito
