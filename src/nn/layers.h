#pragma once

#include <span>
#include <string>

#include "dubito/model.h"

namespace dubito::nn {

/// The site `name`.weight, whose last axis counts the outputs and the others the fan-in.
Value weights(Model& model, const std::string& name, const Shape& shape, double prior_scale,
              double start_scale);

/// The site `name`.bias, whose prior and start are at `centre`.
Value bias(Model& model, const std::string& name, Index outputs, double centre = 0);

/// More inputs of a gated network's first layer, as [groups, inputs]. Each group has one gate.
struct GatedGroups {
  std::string name;
  Value inputs;
};

/// As the public one. Each of `more` declares its `name`.gate and `name`.weight.
Value gated(Model& model, const Value& x, const std::vector<Index>& widths, const std::string& name,
            std::span<const GatedGroups> more);

/// The site `name`.log_excess_freedom, as over 2 degrees of freedom, so that a variance is finite.
Value degrees_of_freedom(Model& model, const std::string& name, const Shape& shape);

}  // namespace dubito::nn
