#pragma once

#include "dubito/fit.h"

namespace dubito {

/// Fits with the method that suits the model. If that is NUTS and its health is poor, it does what
/// the warning would advise, and returns the soundest of its attempts.
Posterior fit_with_retries(const Model& model, const Data& data, const FitOptions& options);

}  // namespace dubito
