#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "algorithms/algorithm.h"
#include "algorithms/schedule.h"
#include "data/row_split.h"
#include "dubito/fit.h"
#include "model/guides/guide.h"
#include "model/observations.h"
#include "model/traits.h"

namespace dubito {

struct LogJoint;
struct PosteriorContents;

/// What was asked of fit.
struct Request {
  const Model& model;
  const Data& data;
  const FitOptions& options;
  Traits traits;
  SiteNames latents{};  ///< Those that the method is to infer. Empty if that is all of them.
  Observations observations{};

  [[nodiscard]] bool infers(const std::string& site) const {
    return latents.empty() ? !data.contains(site) : std::ranges::count(latents, site) > 0;
  }
};

/// A method, taken apart into what the driver needs.
struct Recipe {
  std::string name;
  Guide asked_guide;  ///< The method's own, if it has one.
  BoundGuide guide;
  std::function<Algorithm(double rate)> algorithm;
  std::optional<double> rate;  ///< None if it must be searched for.
  std::string rate_name;       ///< The option that sets it, or empty if the algorithm tunes itself.
  bool decays = false;         ///< The step shrinks for good, so it may start near its limit.
  double temperature = 1;

  bool uses_gradient = true;
  bool uses_row_densities = false;
  bool takes_discrete = false;  ///< Its position may hold the values of discrete sites.
  bool is_point = false;        ///< A posterior of one draw is what it is meant to give.

  /// If set, what it climbs or samples in place of the model's log joint.
  std::shared_ptr<const LogJoint> own_joint;

  /// A sampler's, which says which of its steps may be kept.
  std::optional<Schedule> sampling;

  /// If set, it redraws the one site before each step, from the values of all the latents.
  std::function<Tensor(const Data& latents, Key key)> conditional;

  Index steps = 0;
  Index warmup = 0;
  Index optimising_steps = 0;  ///< The first of a sampler's warm-up, in which it caches nothing.
  Index batch = 0;
  Index chains = 0;
  std::vector<Index> kept;  ///< The steps after which the position is stored, in order.

  /// Each chain leaves out this many rows, and stores the position that predicts them best.
  Index validation_rows = 0;
  std::vector<Index> groups;  ///< Of each row, if the model has that input.
  bool resamples = false;     ///< Each chain draws its own rows, with replacement.

  /// Turns the driver's result into the method's, if they differ.
  std::function<void(PosteriorContents&, const Request&)> finish;
  bool needs_finish = false;  ///< Without it the result is not the method's, so it is no block.

  // As the fit records them.
  std::map<std::string, double> options;
  std::map<std::string, std::string> choices;

  /// What to try if it diverges. With a rate, it follows "Try a lower rate".
  std::string advice;

  /// A composition has no algorithm of its own, but a recipe for each block.
  std::vector<Recipe> blocks;
  SiteNames sites;  ///< A block's own. Empty if that is all of them.

  /// The blocks, or else itself as the only one.
  [[nodiscard]] std::span<const Recipe> parts() const {
    return blocks.empty() ? std::span(this, 1) : blocks;
  }
  /// Whether it is a composition whose every block has an objective of its own.
  [[nodiscard]] bool ignores_likelihood() const { return own_joint && !blocks.empty(); }
  [[nodiscard]] bool moves(const Parameter& parameter) const {
    return sites.empty() || std::ranges::count(sites, parameter.site) > 0;
  }
};

/// A method that has no entry among the named ones, since it holds a user's functions or methods.
struct CustomMethod {
  std::string name;
  std::function<void(Recipe&, const Request&)> prepare;

  [[nodiscard]] Method method() const {
    return Method(std::make_shared<const CustomMethod>(*this));
  }
  static const CustomMethod* of(const Method& method) { return method.custom_.get(); }
};

/// The source of all of one chain's randomness.
inline Key chain_key(const FitOptions& options, Index chain) {
  return Key(options.seed).with(chain);
}

/// The rows that the chain with this key fits and validates on.
inline RowSplit chain_rows(const Recipe& recipe, Index rows, Key key) {
  return split_rows(rows, recipe.validation_rows, recipe.resamples, key.with("rows"),
                    recipe.groups);
}

/// Throws InputError if the options leave nothing to run or to keep.
Recipe make_recipe(const Method& method, const Request& request);

/// Makes the recipe a sampler's: it keeps evenly spaced sampling steps after warm-up.
void keep_samples(Recipe& recipe, const Request& request, const Schedule& schedule,
                  Index usual_warmup);

struct UsualLength {
  Index steps = 0;
  Index keep = 0;
};

/// That, for a sampler which has no rate to search for: four chains, each half warm-up.
void keep_tuned_samples(Recipe& recipe, const Request& request, const UsualLength& usual);

/// The elements of the sites that are to be inferred, with a per-row site's for every row.
Index latent_elements(const Request& request);

/// 1,000 draws, or fewer where a chain's would take more than about 10 MB.
Index usual_keep(const Request& request);

/// Throws InputError if a smaller batch was asked for.
void use_all_rows(Recipe& recipe, const Request& request);

/// Makes the recipe an optimiser's: Adam on the guide's objective, keeping where it ends.
void keep_optimum(Recipe& recipe, const Request& request, BoundGuide guide);

}  // namespace dubito
