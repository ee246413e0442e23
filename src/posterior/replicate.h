#pragma once

#include "dubito/predictive.h"

/// What each draw of a Predictive says of each row, for any family, in float64.
namespace dubito {

/// As [rows, draws, the site's shape...].
Tensor predictive_means(const Predictive& predictive);
Tensor predictive_variances(const Predictive& predictive);

/// The log density of each row of `observed` [rows, the site's shape...], as [rows, draws].
Tensor predictive_log_probs(const Predictive& predictive, const Tensor& observed);

}  // namespace dubito
