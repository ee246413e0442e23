#pragma once

#include "inference/plan.h"

namespace dubito {

/// The one loop behind every method. It runs the chains, reports progress, keeps the draws and
/// writes checkpoints.
Posterior drive(const Plan& plan);

}  // namespace dubito
