#pragma once

#include "app/commands.h"
#include "app/datasets/training_set.h"
#include "app/fit/fitter.h"

namespace dubito {

/// The options, with progress and cancelling left to the console, and the checkpoints' messages too
/// unless they have listeners. The console must outlive them.
FitOptions reporting_to(const Console& console, FitOptions options);

/// Fits the command's network to the set's training rows. The result has the set's encoding.
Posterior fit_set(const FitCommand& command, const Method& method, const TrainingSet& set,
                  const Console& console, const Fitter& fitter = fit_alone);

}  // namespace dubito
