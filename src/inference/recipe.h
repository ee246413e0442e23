#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "algorithms/any_algorithm.h"
#include "data/row_split.h"
#include "dubito/fit.h"
#include "model/guide.h"
#include "model/observations.h"
#include "model/traits.h"

namespace dubito {

struct PosteriorContents;

/// What was asked of fit.
struct Request {
  const Model& model;
  const Data& data;
  const FitOptions& options;
  Traits traits;
  SiteNames latents{};  ///< Those that the method is to infer. Empty if that is all of them.

  [[nodiscard]] bool infers(const std::string& site) const {
    return latents.empty() ? !data.contains(site) : std::ranges::count(latents, site) > 0;
  }
  Observations observations{};
};

/// A method, taken apart into what the driver needs.
struct Recipe {
  Guide asked_guide;  ///< The method's own, if it has one.
  BoundGuide guide;
  std::function<Algorithm(double rate)> algorithm;
  std::optional<double> rate;  ///< None if it must be searched for.
  std::string rate_name;       ///< The option that sets it, or empty if the algorithm tunes itself.
  bool decays = false;         ///< The step shrinks for good, so it may start near its limit.
  double temperature = 1;

  Index steps = 0;
  Index warmup = 0;
  Index batch = 0;
  Index chains = 0;
  std::vector<Index> kept;  ///< The steps after which the position is stored, in order.

  /// Each chain leaves out this many rows, and stores the position that predicts them best.
  Index validation_rows = 0;
  bool resamples = false;  ///< Each chain draws its own rows, with replacement.

  /// Turns the driver's result into the method's, if they differ.
  std::function<void(PosteriorContents&, const Request&)> finish;

  // As the fit records them.
  std::map<std::string, double> options;
  std::map<std::string, std::string> choices;

  std::string advice;  ///< What else to try if it diverges, to follow "Try a lower rate".
};

/// The source of all of one chain's randomness.
inline Key chain_key(const FitOptions& options, Index chain) {
  return Key(options.seed).with(chain);
}

/// The rows that the chain with this key fits and validates on.
inline RowSplit chain_rows(const Recipe& recipe, Index rows, Key key) {
  return split_rows(rows, recipe.validation_rows, recipe.resamples, key.with("rows"));
}

/// Throws InputError if the options leave nothing to run or to keep.
Recipe make_recipe(const Method& method, const Request& request);

/// Makes the recipe a sampler's: it keeps evenly spaced sampling steps after warm-up.
void keep_samples(Recipe& recipe, const Request& request, const Schedule& schedule,
                  Index usual_warmup);

/// Makes the recipe an optimiser's: Adam on the guide's objective, keeping where it ends.
void keep_optimum(Recipe& recipe, const Request& request, BoundGuide guide);

}  // namespace dubito
