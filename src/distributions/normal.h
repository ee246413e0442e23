#pragma once

#include <optional>

#include "dubito/distributions.h"

namespace dubito {

struct NormalParameters {
  Value location;
  Value scale;
};

/// None if the distribution is of another family.
std::optional<NormalParameters> as_normal(const Distribution& distribution);

/// KL(q || p) for q = Normal(mean, exp(log_scale)), summed over the elements of `mean`.
Value kl_from_normal(const Value& mean, const Value& log_scale, const NormalParameters& p);

}  // namespace dubito
