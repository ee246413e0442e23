#pragma once

#include "stablehlo/builder.h"

namespace dubito::hlo {

/// What one step of an algorithm works on. The vectors are flat, and it replaces those of its
/// state.
struct Update {
  Array position;
  Arrays extras;
  Array gradient;
  Array key;
  Arrays coefficients;          ///< Scalars in f64, which the host has worked out for this step.
  Array reading;                ///< A scalar that goes back to the host. It starts as 0.
  std::vector<Shape> shapes{};  ///< Of the parameters that lie end to end in the position.
};

}  // namespace dubito::hlo
