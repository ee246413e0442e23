#pragma once

#include "model/guides/guide_binding.h"

namespace dubito {

/// Independent elements: Gaussians on the unconstrained scale, and categoricals for a finite site.
BoundGuide mean_field_guide(const Scope& scope);

/// The same parameters and entropy with no noise, for an algorithm that puts its own draws in the
/// means' place. The sites must be continuous.
BoundGuide mean_field_at_means(const Scope& scope);

/// That for every latent site.
BoundGuide mean_field_guide(const Model& model, const Data& data, bool local_noise);

}  // namespace dubito
