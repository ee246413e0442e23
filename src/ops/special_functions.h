#pragma once

namespace dubito {

/// None throws, and all are safe on any thread. A pole gives NaN or infinity.
double log_gamma(double x);
double digamma(double x);
double normal_quantile(double probability);

}  // namespace dubito
