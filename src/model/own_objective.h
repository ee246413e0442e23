#pragma once

#include <span>

#include "model/log_joint.h"

namespace dubito {

/// The log joint with `terms` in the place of the observed sites and the per-row factors. The
/// latents that `simulated` names are drawn afresh from their priors, and are not among its own.
/// The guide adds no noise to layers here.
LogJoint log_joint_with(std::span<const Value> terms, const Model& model,
                        const Observations& observations, const BoundGuide& guide,
                        const SiteNames& simulated);

/// A draw of the site for each row, given `earlier` values, from the noise's stream.
Value row_draw(const Site& site, const Bindings& earlier, const std::string& stream);

/// Throws InputError if such a draw would hide another site from gradients.
void require_differentiable(const Site& site, const Model& model);

}  // namespace dubito
