#pragma once

#include "model/guides/guide_binding.h"

namespace dubito {

/// Independent elements: Gaussians on the unconstrained scale, and categoricals for a finite site.
///
/// With local noise, a dense layer that uses each weight once a row draws its outputs instead, for
/// each row apart (Kingma, Salimans and Welling 2015). The objective is the same and its gradient
/// far less noisy.
BoundGuide mean_field_guide(const Scope& scope);

/// That for every latent site.
BoundGuide mean_field_guide(const Model& model, const Data& data, bool local_noise);

}  // namespace dubito
