#pragma once

#include "model/guides/guide.h"

namespace dubito {

/// A standardised draw y, which a guide goes on to shift and scale.
struct StandardDraw {
  Value value;
  Value log_density;  ///< log q(y)
  Value score;        ///< Its derivative by y.
};

/// Independent standard normal elements, from the noise's stream `name`.
StandardDraw standard_normal(const std::string& name, const Type& type);

/// The stand-in for an unconstrained draw of a Gaussian whose covariance has a root with this log
/// determinant.
StandIn with_analytic_entropy(const Site& site, std::vector<Parameter> parameters,
                              const Value& draw, const Value& log_volume);

/// A site on the unconstrained scale as mean + exp(log_scale) * y, element by element.
struct LocationScale {
  /// A per-row site gets tables of `rows` lines.
  LocationScale(const Site& site, Index rows);

  [[nodiscard]] Value at(const Value& y) const;

  /// The site's stand-in, with log p - log q for its share. The gradient of log q runs through the
  /// draw alone and not through q's parameters (Roeder, Wu and Duvenaud 2017), so it cancels that
  /// of log p, draw by draw, where q is the posterior.
  [[nodiscard]] StandIn along_path(const Site& site, const StandardDraw& y) const;

  Parameter mean;
  Parameter log_scale;
};

}  // namespace dubito
