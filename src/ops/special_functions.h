#pragma once

/// None throws, and all are safe on any thread. A pole or a bad argument gives NaN or infinity.
namespace dubito {

double log_gamma(double x);
double digamma(double x);
double trigamma(double x);
double normal_quantile(double probability);

/// The logarithm of a quantile of Gamma(concentration, 1).
double log_gamma_quantile(double concentration, double probability);

/// Its derivative by the concentration, at the probability where its value is `log_x`.
double log_gamma_quantile_slope(double concentration, double log_x);

/// The least count whose cumulative probability reaches `probability`.
double poisson_quantile(double rate, double probability);
double binomial_quantile(double trials, double log_odds, double probability);

}  // namespace dubito
