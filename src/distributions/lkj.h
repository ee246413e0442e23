#pragma once

#include "distributions/bijection.h"

namespace dubito {

/// From the inverse tanh of the partial correlations, those of each row of the matrix in turn.
Bijection onto_correlations(Index size);

}  // namespace dubito
