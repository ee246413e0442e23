#pragma once

#include "inference/recipe.h"

namespace dubito {

/// The most elements whose Hessian is found and decomposed in seconds.
inline constexpr Index most_hessian_elements = 1'200;

/// Laplace's approximation proper, on the unconstrained scale. Newton's method takes the table's
/// one row the rest of the way to the log joint's mode. The table then becomes `draws` draws of the
/// Gaussian with the Hessian there. Throws InferenceError, naming a site, if there is no such peak.
void expand_at_mode(PosteriorContents& contents, const Request& request, Index draws);

}  // namespace dubito
