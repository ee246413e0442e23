#pragma once

#include <optional>
#include <string>
#include <vector>

namespace dubito {

/// What a fit found out about itself, as docs/health.md describes. A measure that does not apply
/// to the method or the model is unset.
struct Health {
  using Measure = std::optional<double>;

  // The mean negative log-likelihood of a sample of the training rows, in the target's units.
  Measure nll;
  Measure baseline_nll;

  // The worst among the latents' elements, or the median among the predictions.
  Measure latent_r_hat;
  Measure latent_ess;
  Measure prediction_r_hat;
  Measure prediction_ess;

  // Of Hamiltonian trajectories after warm-up.
  Measure divergences;
  Measure acceptance;
  Measure depth_limit_share;

  Measure energy_error;  ///< Of unadjusted steps: its mean square, for each parameter.

  Measure kinetic_temperature;
  Measure configurational_temperature;
  Measure temperature_error;  ///< A standard error.

  Measure collapsed;  ///< How many chains, members or cycles.

  std::vector<std::string> warnings;  ///< Their numbers do not depend on the target's units.
};

}  // namespace dubito
