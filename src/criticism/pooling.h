#pragma once

#include <span>

#include "criticism/assessment.h"

/// The scores of several splits' rows taken together. A mean over splits is no such thing for ECE,
/// RMSE or a baseline: with one row in each, every baseline is perfect and every ECE is large.
namespace dubito {

using Assessments = std::span<const Assessment* const>;

/// Those that the parts do not determine, such as AUROC, are means weighted by rows.
Scores pooled_scores(Assessments parts);

/// A classifier's "ece", "ece_floor" and "ece_floor_high". These take simulation.
Scores pooled_calibration(Assessments parts);

}  // namespace dubito
