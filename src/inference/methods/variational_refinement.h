#pragma once

#include <optional>

#include "inference/recipe.h"

namespace dubito {

/// Adam crawls along a ridge. With its noise held fixed, the ELBO of a Gaussian is a
/// plain function, which second-order methods climb at any scale (Giordano, Ingram and Broderick
/// 2024).
struct Refinement {
  Data table;        ///< The parameters that it reached.
  double elbo = 0;   ///< There.
  double gain = 0;   ///< Since the start.
  double noise = 0;  ///< A smaller gain may only fit the fixed draws.
  bool converged = false;
};

/// From the guide in `contents`: all of it if that is one Gaussian of full rank, and else its means
/// and log scales, as a mean field. None if the model is a network or is too large, or if a latent
/// is discrete or has no such parameters.
std::optional<Refinement> refine_guide(const Request& request, const PosteriorContents& contents);

}  // namespace dubito
