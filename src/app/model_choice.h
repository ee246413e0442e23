#pragma once

#include "app/commands.h"
#include "app/network.h"
#include "app/training_set.h"

namespace dubito {

/// The network on the set's inputs, with the likelihood that was asked for or that suits them.
Model choose_model(const FitCommand& command, const TrainingSet& set, const Network& network,
                   const Console& console);

}  // namespace dubito
