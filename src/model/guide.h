#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dubito/model.h"

namespace dubito {

/// A global variable that an algorithm moves.
struct Parameter {
  std::string name;
  Shape shape;
  Start start;
  double prior_scale = 1;  ///< About how far the prior lets it go.

  [[nodiscard]] Value value() const;
};

/// What takes a latent site's place in the graph.
struct StandIn {
  std::vector<Parameter> parameters;
  Value value;
  Value log_density;  ///< The site's share of the objective: its log prior, or minus its KL.
};

using Guide = std::function<StandIn(const Site&)>;

/// One point on the unconstrained scale. A sampler needs the Jacobian of the change of scale;
/// with it left out, the optimum is the mode of the site itself.
Guide point_guide(bool with_jacobian);

/// An independent Gaussian on the unconstrained scale, drawn by reparameterisation.
Guide mean_field_guide();

}  // namespace dubito
