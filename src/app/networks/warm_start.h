#pragma once

#include "app/networks/network_problem.h"

namespace dubito {

/// The options, with an earlier posterior's last draw as the start and with fewer steps. Its
/// weights are matched to the new encoding by the names of columns and levels. Throws InputError if
/// it predicts something else.
FitOptions warm_start(const PosteriorContents& earlier, const NetworkProblem& problem, Index rows,
                      FitOptions options, const Console& console);

}  // namespace dubito
