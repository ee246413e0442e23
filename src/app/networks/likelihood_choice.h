#pragma once

#include "app/commands.h"
#include "app/networks/network_problem.h"

namespace dubito {

/// Null for "auto". Throws InputError for a word that names none.
const LikelihoodSpec* named_likelihood(const FitCommand& command);

/// Throws InputError if the command names a likelihood that such a task cannot have.
void check_likelihood(const FitCommand& command, const Encoding& encoding);

/// The problem with the likelihood that was asked for, or that suits the training rows. It says
/// which it took. Choosing may take a short fit, which depends only on the rows and the options.
NetworkProblem choose_problem(const FitCommand& command, const TrainingSet& set,
                              const Network& network, const FitOptions& options,
                              const Console& console);

}  // namespace dubito
