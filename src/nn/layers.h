#pragma once

#include <string>

#include "dubito/model.h"

namespace dubito::nn {

/// The site `name`.weight, whose last axis counts the outputs and the others the fan-in.
Value weights(Model& model, const std::string& name, const Shape& shape, double prior_scale,
              double start_scale);

/// The site `name`.bias, whose prior and start are at `centre`.
Value bias(Model& model, const std::string& name, Index outputs, double centre = 0);

/// The site `name`.log_excess_freedom, as over 2 degrees of freedom, so that a variance is finite.
Value degrees_of_freedom(Model& model, const std::string& name, const Shape& shape);

}  // namespace dubito::nn
