#pragma once

#include "app/commands.h"
#include "app/training_set.h"

namespace dubito {

/// Fits the command's network to the set's training rows. The result has the set's encoding.
Posterior fit_set(const FitCommand& command, const Method& method, const TrainingSet& set,
                  const Console& console);

}  // namespace dubito
