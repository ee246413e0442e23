#include "dubito/fit.h"

#include <algorithm>

#include "data/batches.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "inference/driver.h"
#include "inference/health.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

/// The last site that was observed row by row, in terms of the guide's parameters.
std::optional<Outcome> outcome_of(const Model& model, const LogJoint& joint,
                                  const BoundGuide& guide) {
  const auto observed_by_row = [&](const Site& site) {
    return joint.observations.contains(site.name) && joint.observations.at(site.name).per_row();
  };
  const auto site = std::find_if(model.sites().rbegin(), model.sites().rend(), observed_by_row);
  if (site == model.sites().rend()) return std::nullopt;

  const Family& family = Family::of(site->distribution);
  const Distribution distribution = guided(*site, guide, Purpose::predicting, joint.predicting);
  return Outcome{.site = site->name,
                 .family = family.name,
                 .parameters = outcome_parameters(distribution, site->value.shape())};
}

}  // namespace

Posterior fit(const Model& model, const Data& data, const Method& method,
              const FitOptions& options) {
  const Request request{model, data, options, traits_of(model, data)};
  Recipe recipe = make_recipe(method, request);
  const LogJoint joint = log_joint(model, data, recipe.guide);
  Draws draws = options.precision == Precision::float32
                    ? drive<float>(joint, data, recipe, options)
                    : drive<double>(joint, data, recipe, options);
  if (!recipe.rate) recipe.options[recipe.rate_name] = draws.rate;
  PosteriorContents contents{.table = std::move(draws.table),
                             .latents = joint.latents,
                             .outcome = outcome_of(model, joint, recipe.guide),
                             .record = {.method = method.name(),
                                        .options = recipe.options,
                                        .choices = recipe.choices,
                                        .steps = recipe.steps,
                                        .warmup = recipe.warmup,
                                        .batch = Batches::largest(joint.rows, recipe.batch),
                                        .chains = recipe.chains,
                                        .seed = options.seed,
                                        .rows = joint.rows,
                                        .network = {}},
                             .encoding = {}};
  if (recipe.finish) recipe.finish(contents, request);
  contents.health = assess({request, recipe, joint, contents, draws.readings});
  return PosteriorContents::wrap(std::move(contents));
}

}  // namespace dubito
