#pragma once

#include <map>
#include <string>
#include <vector>

#include "dubito/distributions.h"

/// A distribution as a posterior stores and predicts it: a family's name, and named parameters.
namespace dubito {

using NamedParameters = std::map<std::string, Value>;

/// Each parameter, given for each draw of a site of this shape even if they all share it.
std::vector<Value> broadcast_parameters(const Distribution& distribution, const Shape& site);
NamedParameters outcome_parameters(const Distribution& distribution, const Shape& site);

/// The inverse. Throws InputError for an unknown family, or parameters that do not suit it.
Distribution distribution_named(const std::string& family, const NamedParameters& parameters);

}  // namespace dubito
