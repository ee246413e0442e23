#pragma once

#include <variant>

#include "algorithms/adam.h"
#include "algorithms/adaptive_sghmc.h"
#include "algorithms/gibbs.h"
#include "algorithms/hamiltonian.h"
#include "algorithms/langevin.h"
#include "algorithms/metropolis.h"
#include "algorithms/scale_free_adam.h"
#include "algorithms/sghmc.h"
#include "algorithms/user_sampler.h"

namespace dubito {

using Algorithm =
    std::variant<algorithms::Langevin, algorithms::Sghmc, algorithms::AdaptiveSghmc,
                 algorithms::Hmc, algorithms::Nuts, algorithms::Metropolis, algorithms::Gibbs,
                 algorithms::UserSampler, algorithms::Adam, algorithms::ScaleFreeAdam>;

}  // namespace dubito
