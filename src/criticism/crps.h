#pragma once

#include "posterior/regression_mixture.h"

namespace dubito {

/// The continuous ranked probability score of the selected row: the integral over x of
/// (F(x) - [x >= target])^2, to about 1e-4 of itself.
double crps(const RegressionMixture& mixture, double target);

}  // namespace dubito
