#pragma once

#include "algorithms/adam.h"
#include "dubito/inference.h"
#include "inference/recipe.h"

namespace dubito {

/// Makes the recipe a composition of these blocks. Throws InputError if they do not divide the
/// latent sites, or if the recipe is itself a block's.
void compose(const Blocks& blocks, Recipe& recipe, const Request& request);

/// Gives an optimiser plain Adam, with its own rate and the usual schedule.
void use_adam(Recipe& recipe, algorithms::Adam memories = {});

/// Gives it steps with no momentum, which would make rivals circle their equilibrium.
void play_game(Recipe& recipe, bool layered);

}  // namespace dubito
