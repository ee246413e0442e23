#pragma once

#include "app/commands.h"
#include "app/examples.h"
#include "dubito/posterior.h"

namespace dubito {

/// Prints the scores on the rows that --holdout set aside. The posterior must have an encoding.
void score_held_out(const Posterior& posterior, const FitCommand& command, const Examples& held_out,
                    const Console& console);

}  // namespace dubito
