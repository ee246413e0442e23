#pragma once

#include <functional>
#include <optional>
#include <string>

#include "distributions/family.h"

namespace dubito {

/// Maps the whole real line onto a support, so that inference never meets a boundary.
struct Bijection {
  using Map = std::function<Value(const Value&)>;

  std::string suffix;  ///< Added to a site's name to name its unconstrained form.
  Map constrain;
  Map unconstrain;
  Map log_jacobian;  ///< Of constrain, summed over the elements.
  std::function<Shape(Shape)> unconstrained_shape = [](Shape same) { return same; };
};

/// None for a discrete distribution. The bounds of an interval are the distribution's own values.
std::optional<Bijection> bijection_onto(const Distribution& distribution);

}  // namespace dubito
