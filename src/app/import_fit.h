#pragma once

#include "app/fitter.h"
#include "app/training_set.h"
#include "posterior/contents.h"

namespace dubito {

/// As fit_network, for a command whose network is an ONNX file.
PosteriorContents fit_imported(const FitCommand& command, const Method& method,
                               const TrainingSet& set, const FitOptions& options,
                               const Console& console, const Fitter& fitter);

}  // namespace dubito
