#pragma once

#include <optional>

#include "model/observations.h"

/// Observations that are missing, which the data marks by NaN. Leaving one out of the likelihood
/// sums over it, as long as nothing else in the density depends on it.
namespace dubito {

/// None if the site's data is complete. Throws InputError if what it lacks cannot be left out.
std::optional<Gaps> gaps_in(const Tensor& tensor, const Site& site, const Model& model);

/// Whether the site's own value enters any of `values`.
bool depends_on(std::span<const Value> values, const Site& site);

/// With 0 for each NaN.
Tensor with_gaps_filled(const Tensor& tensor);

}  // namespace dubito
