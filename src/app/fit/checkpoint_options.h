#pragma once

#include "dubito/fit.h"

namespace dubito {

/// How a fit outlives an interruption. If no folder is named, the fit command takes one beside its
/// output, and fit_set alone writes no checkpoints.
using CheckpointOptions = Checkpoints;

}  // namespace dubito
