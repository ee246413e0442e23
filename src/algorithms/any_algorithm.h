#pragma once

#include <variant>

#include "algorithms/adam.h"
#include "algorithms/adaptive_sghmc.h"
#include "algorithms/hamiltonian.h"
#include "algorithms/langevin.h"
#include "algorithms/sghmc.h"

namespace dubito {

using Algorithm = std::variant<algorithms::Langevin, algorithms::Sghmc, algorithms::AdaptiveSghmc,
                               algorithms::Hmc, algorithms::Nuts, algorithms::Adam>;

}  // namespace dubito
