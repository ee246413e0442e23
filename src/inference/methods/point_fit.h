#pragma once

#include "inference/methods/methods.h"
#include "inference/recipe.h"

/// What the methods that start from a plain network share.
namespace dubito {

/// Not plain "rate", which beside dropout would read as the share that is dropped.
inline constexpr OptionSpec adam_rate{
    "learning-rate", 0.003, 1e-30, 1e30, false, "Adam's first step size, which decays to zero"};

inline constexpr OptionSpec validation_share{
    "validation",
    std::nullopt,
    0,
    0.5,
    false,
    "Share of the rows, up to 2000, left out to stop early on [0.1 where a fit can overfit]"};

/// Makes the recipe find the posterior's mode, stopping early as the option "validation" says.
void find_mode(Recipe& recipe, const Request& request);

}  // namespace dubito
