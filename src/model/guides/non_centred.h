#pragma once

#include "model/guides/guide.h"

/// Where the data says little about a site whose scale is latent, the posterior is a funnel, which
/// no one step size can follow. In terms of (site - location) / scale it is round
/// (Papaspiliopoulos, Roberts and Sköld 2007).
namespace dubito {

/// Whether it is of a location-scale family, and either of those depends on another site.
bool is_hierarchical(const Site& site);

/// `guide`, but with a point on the standardised scale for each such site.
BoundGuide non_centred(BoundGuide guide, Index rows);

}  // namespace dubito
