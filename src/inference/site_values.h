#pragma once

#include <string>

#include "inference/plan.h"

/// Between a chain's parameters, each as [1, shape...], and the values of its latent sites. A
/// per-row site's value is [rows, shape...]. Both throw InputError for a site that is not latent.
namespace dubito {

/// In float64. The key decides what a guide draws.
Data values_at(const Plan& plan, Data parameters, const SiteNames& sites, Key key);

/// The parameters to change so that `site` takes `value` and every other site keeps its own.
/// Throws InputError if a guide stands in for the site, or the value does not suit it.
Data parameters_for(const Plan& plan, Data parameters, const std::string& site,
                    const Tensor& value);

}  // namespace dubito
