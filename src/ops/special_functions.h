#pragma once

namespace dubito {

/// Neither throws, and both are safe on any thread. A pole gives NaN or infinity.
double log_gamma(double x);
double digamma(double x);

}  // namespace dubito
