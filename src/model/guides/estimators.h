#pragma once

#include "model/guides/guide.h"

namespace dubito {

/// A draw for the site from `q`, which passes gradients on if q's family can.
Value guide_draw(const Site& site, const Distribution& q);

/// The stand-in `draw`, made by guide_draw, under the best estimator that q and the prior allow:
/// the analytic KL, else the path derivative, else the score function. It has no parameters yet.
StandIn stand_in_from(const Site& site, const Distribution& q, const Value& draw);

}  // namespace dubito
