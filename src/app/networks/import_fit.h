#pragma once

#include "app/datasets/training_set.h"
#include "app/fit/fitter.h"
#include "posterior/contents.h"

namespace dubito {

/// As fit_network, for a command whose network is an ONNX file.
PosteriorContents fit_imported(const FitCommand& given, const Method& method,
                               const TrainingSet& set, FitOptions options, const Console& console,
                               const Fitter& fitter);

}  // namespace dubito
