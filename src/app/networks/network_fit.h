#pragma once

#include "app/datasets/training_set.h"
#include "app/fit/fitter.h"
#include "posterior/contents.h"

namespace dubito {

/// Builds the command's network and fits it. The result has its encoding.
PosteriorContents fit_network(const FitCommand& asked, const Method& method, const TrainingSet& all,
                              const FitOptions& options, const Console& console,
                              const Fitter& fitter);

}  // namespace dubito
