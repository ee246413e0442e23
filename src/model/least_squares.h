#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dubito/model.h"
#include "graph/node.h"
#include "model/observations.h"

namespace dubito {

/// A latent site on the unconstrained scale.
struct Unknown {
  std::string name;  ///< Of its parameter under a point guide.
  Value value;
  Value prior_residual;

  bool fixed_prior = false;  ///< No latent site enters its prior.
  bool coupled = false;  ///< The terms hold its prior's curvature, and prior_residual its units.
  bool locates = false;  ///< It moves some term's location, and not only a scale.
  bool last = false;     ///< It moves the input of no weight layer.
  double unit = 1;       ///< As unit_of gives it.

  [[nodiscard]] Index size() const { return type_of(value).size(); }
};

/// Weights that serve only in products, so that their gradient is a sum of outer products.
struct LinearLayer {
  std::size_t weights = 0;  ///< Positions among the unknowns.
  std::optional<std::size_t> bias{};
  std::vector<Value> products{};
  std::optional<Value> input_scales{};
  Index fan_in = 0;
};

/// A model as Gauss-Newton sees it. The curvature is J' J, for the Jacobian J of the terms (summed
/// over the rows, where they are per row), plus each prior's own.
struct LeastSquares {
  std::vector<Unknown> unknowns;

  /// Residuals, which give the Fisher information of the unknowns that locate.
  std::vector<Value> location_terms;

  /// Log densities, which give the empirical Fisher information of the other unknowns.
  std::vector<Value> spread_terms;

  std::vector<LinearLayer> layers;
  bool has_weights = false;  ///< Whether or not they make a LinearLayer.
  Index row_work = 0;        ///< About how many multiply-adds a row takes.
};

/// Throws InputError if the data does not suit the model.
LeastSquares least_squares(const Model& model, const Data& data, const Observations& observations);

}  // namespace dubito
