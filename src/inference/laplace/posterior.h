#pragma once

#include <vector>

#include "inference/laplace/curvature.h"

namespace dubito {

/// Standard normal noise [size][count]. If there are draws enough, and that is cheap, their
/// second moments are made exact.
std::vector<double> matched_noise(Key key, Index size, Index count);

/// The factor on the priors' scales that maximises the marginal likelihood, the mode held still.
double likeliest_factor(const Mode& mode, const std::vector<CurvatureBlock>& blocks);

/// Replaces the table by draws of the blocks' unknowns, and fixes the others at the mode. The
/// outcome's location or logits become linear in the draws; its other parameters stay at the mode.
void store_gaussian(PosteriorContents& contents, const Mode& mode,
                    const std::vector<CurvatureBlock>& blocks, double factor, Index draws);

}  // namespace dubito
