#pragma once

#include <span>
#include <vector>

#include "dubito/calibration.h"
#include "predictive/calibration.h"
#include "predictive/class_mixture.h"
#include "predictive/regression_mixture.h"

/// Split conformal prediction (Papadopoulos et al. 2002; Vovk 2012 by class). A row's score says
/// how badly an answer suits it. The sets do not depend on the factors, so learning both from the
/// same rows leaves the guarantee exact.
namespace dubito {

/// The ceil((n + 1) level)th of n scores in rising order, or infinity if there are too few.
double conformal_threshold(std::span<const double> scores, double level);

/// The fewest scores whose threshold is finite.
Index conformal_rows_needed(double level);

/// For each class, the greatest score that puts it in a set.
std::vector<double> greatest_scores(const Calibration& calibration, Index classes, double level);

// Each mixture must have a row selected, of a recalibrated predictive.

/// The classes whose score, -log p before tempering, is within the threshold, and always the most
/// probable one. The most probable comes first.
std::vector<Index> conformal_set(const Calibration& calibration, const ClassMixture& mixture,
                                 double level);

/// Likewise, into storage that is used again, and in the order of the classes.
struct ConformalSet {
  std::vector<Index> classes{};
  std::vector<double> log_probabilities{};  ///< Of every class, before tempering.
  std::vector<double> pool{};               ///< Room for the scores of the rare classes.

  void find(const Calibration& calibration, const ClassMixture& mixture, double level);
};

/// The values whose score, RegressionMixture::nonconformity, is within the threshold.
Interval conformal_interval(const Calibration& calibration, const RegressionMixture& mixture,
                            double level, Index target);

/// Those of every row of a recalibrated predictive.
std::vector<Interval> conformal_intervals(const Calibration& calibration,
                                          const Predictive& predictive, double level, Index target);

}  // namespace dubito
