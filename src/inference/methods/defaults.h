#pragma once

#include "inference/recipe.h"

/// What fit chooses where its caller did not.
namespace dubito {

/// `method` if it is named. Else an exact sampler, unless the model is a network or batches were
/// asked for.
Method chosen_method(const Method& method, const Request& request);

/// Gibbs for the finite discrete latents, and `nuts` for the others.
Method exact_method(const Request& request, const Nuts& nuts);

/// The options with a definite precision: by default float64, unless the model is a network.
FitOptions with_precision(FitOptions options, const Model& model);

}  // namespace dubito
