#pragma once

#include <optional>

#include "inference/recipe.h"

namespace dubito {

/// Adam crawls along a ridge. With its noise held fixed, a small model's mean-field ELBO is a
/// plain function, which L-BFGS climbs at any scale (Giordano, Ingram and Broderick 2024).
struct Refinement {
  Data table;        ///< The means and log scales that it reached.
  double elbo = 0;   ///< There.
  double gain = 0;   ///< Since the start.
  double noise = 0;  ///< A smaller gain may only fit the fixed draws.
  bool converged = false;
};

/// From the means and log scales in `contents`. None if the model is a network or is too large, or
/// if a latent is discrete, is per row or has no such parameters.
std::optional<Refinement> refine_mean_field(const Request& request,
                                            const PosteriorContents& contents);

}  // namespace dubito
