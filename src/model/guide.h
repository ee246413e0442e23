#pragma once

#include <functional>
#include <string>
#include <vector>

#include "distributions/bijection.h"
#include "dubito/model.h"
#include "graph/passes.h"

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

enum class Purpose { fitting, predicting };

struct Guide {
  std::function<StandIn(const Site&)> stand_in;

  /// A Rule that puts noise into the model's graph itself, before the stand-ins go in. May be
  /// empty.
  std::function<Value(const Node& original, const Value& rebuilt, Purpose)> perturb{};
};

/// The site's distribution under the guide, with its variables replaced by `bindings`.
Distribution guided(const Site& site, const Guide& guide, Purpose purpose,
                    const Bindings& bindings);

/// Throws InputError for a discrete site.
const Bijection& bijection_for(const Site& site);

/// The site on the unconstrained scale.
Parameter unconstrained(const Site& site);

/// One point on the unconstrained scale. A sampler needs the Jacobian of the change of scale;
/// with it left out, the optimum is the mode of the site itself.
Guide point_guide(bool with_jacobian);

}  // namespace dubito
