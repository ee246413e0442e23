#pragma once

#include "dubito/predictive.h"

namespace dubito {

/// Of a categorical or bernoulli site, as [rows, draws, the site's shape..., classes].
Tensor class_logits(const Predictive& predictive);

}  // namespace dubito
