#pragma once

#include "model/guides/guide_binding.h"
#include "model/guides/location_scale.h"

namespace dubito {

/// The dependence among all the elements of some sites, as one standardised vector.
struct Dependence {
  std::vector<Parameter> parameters;
  StandardDraw draw;
};

/// Makes that for `size` elements. `name` is the first site's, and heads the names of its
/// parameters and noise.
using DependenceMaker = std::function<Dependence(const std::string& name, Index size)>;

/// A guide over global, continuous sites, each of which shifts and scales its own part of the
/// vector. That keeps the dependence free of the sites' units.
Guide joint_guide(const std::string& kind, const std::string& sites, DependenceMaker make);

}  // namespace dubito
