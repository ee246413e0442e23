#pragma once

#include "app/commands.h"
#include "app/network.h"
#include "app/training_set.h"

namespace dubito {

/// The one that the command names, or the usual one for such data.
Network network_for(const FitCommand& command, const Encoding& encoding);

/// Throws InputError if the command names a likelihood for classes.
void check_likelihood(const FitCommand& command, const Encoding& encoding);

/// The network on the set's inputs, with the likelihood that was asked for or that suits them.
Model choose_model(const FitCommand& command, const TrainingSet& set, const Network& network,
                   const Console& console);

}  // namespace dubito
