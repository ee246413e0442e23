#pragma once

#include "inference/plan.h"

namespace dubito {

/// The one loop behind every method. It runs the chains, reports progress and keeps the draws.
template <class T>
Draws drive(const Plan& plan);

}  // namespace dubito
