#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "algorithms/adam.h"
#include "algorithms/adaptive_sghmc.h"
#include "algorithms/langevin.h"
#include "algorithms/sghmc.h"
#include "dubito/fit.h"
#include "model/guide.h"

namespace dubito {

using Algorithm = std::variant<algorithms::Langevin, algorithms::Sghmc, algorithms::AdaptiveSghmc,
                               algorithms::Adam>;

/// A method, taken apart into what the driver needs.
struct Recipe {
  Guide guide;
  std::function<Algorithm(double rate)> algorithm;
  std::optional<double> rate;  ///< None if it must be searched for.
  bool decays = false;         ///< The step shrinks for good, so it may start near its limit.
  double temperature = 1;
  Index warmup = 0;
  std::vector<Index> kept;  ///< The steps after which the position is stored, in order.
  std::map<std::string, double> options;  ///< As the fit records them.
  std::string advice;  ///< What else to try if it diverges, to follow "Try a lower rate".
};

/// Throws InputError if the options leave nothing to run or to keep.
Recipe make_recipe(const Method& method, const FitOptions& options);

}  // namespace dubito
