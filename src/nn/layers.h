#pragma once

#include <string>

#include "dubito/model.h"

namespace dubito::nn {

/// The site `name`.weight, whose last axis counts the outputs and the others the fan-in.
Value weights(Model& model, const std::string& name, const Shape& shape, double prior_scale,
              double start_scale);

/// The site `name`.bias.
Value bias(Model& model, const std::string& name, Index outputs);

}  // namespace dubito::nn
