#pragma once

#include <vector>

#include "dubito/posterior.h"
#include "dubito/uncertainty.h"

/// Correcting a posterior's confidence with rows that it was not fitted on.
namespace dubito {

struct CalibrationOptions {
  /// Conformal sets hold their level within each class that has level / (1 - level) held-out rows,
  /// and the rarer classes share a threshold. With this, those are in every set instead.
  bool by_class = false;
  DrawOptions draws{};  ///< Predict with the same ones afterwards.
};

/// The posterior with a temperature (classes) or a stretch (normal, Student-t) that `predict`
/// applies, and for any family the rows' conformal scores. It replaces any earlier calibration.
/// `held_out` names the inputs and the predicted site.
Posterior calibrate(const Posterior& posterior, const Data& held_out,
                    const CalibrationOptions& options = {});

// These take a calibrated posterior and what it predicted. If the new rows are exchangeable with
// the held-out ones, each holds the truth with probability at least `level`.

/// For each row, some classes, the most probable first.
std::vector<std::vector<Index>> conformal_sets(const Posterior& posterior,
                                               const Predictive& predictive, double level = 0.9);

/// For each row. They are infinite if there were under level / (1 - level) held-out rows.
std::vector<Interval> conformal_intervals(const Posterior& posterior, const Predictive& predictive,
                                          double level = 0.9, Index target = 0);

}  // namespace dubito
