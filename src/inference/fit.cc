#include "dubito/fit.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "data/batches.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "inference/driver.h"
#include "inference/health.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

/// The last site that was observed, row by row if the data has rows, in terms of the guide's
/// parameters.
std::optional<Outcome> outcome_of(const Model& model, const LogJoint& joint,
                                  const BoundGuide& guide) {
  const auto observed = [&](const Site& site) {
    const auto values = joint.observations.find(site.name);
    return values != joint.observations.end() && (values->second.per_row() || joint.rows == 0);
  };
  const auto site = std::find_if(model.sites().rbegin(), model.sites().rend(), observed);
  if (site == model.sites().rend()) return std::nullopt;

  const Family& family = Family::of(site->distribution);
  const Distribution distribution = guided(*site, guide, Purpose::predicting, joint.predicting);
  return Outcome{.site = site->name,
                 .family = family.name,
                 .parameters = outcome_parameters(distribution, site->value.shape())};
}

Request request_for(const Model& model, const Data& data, const FitOptions& options) {
  // Merely listing more steps than this would take too long for a refusal.
  constexpr Index most_kept = 10'000'000;
  if (std::min(options.keep.value_or(0), options.steps.value_or(0)) > most_kept) {
    fail("keep is {}, but a chain can store at most {}.", *options.keep,
         counted(most_kept, "draw"));
  }
  Observations observations = observe(model, data);
  return {model, data, options, traits_of(model, observations), {}, std::move(observations)};
}

void record_rate(Recipe& recipe, double rate) {
  if (!recipe.rate) recipe.options[recipe.rate_name] = rate;
}

/// A composition records each block under names such as "block1.rate".
void record_blocks(Recipe& recipe, std::span<const double> rates) {
  for (std::size_t i = 0; i < rates.size(); ++i) {
    Recipe& block = recipe.blocks[i];
    record_rate(block, rates[i]);
    const std::string prefix = fmt::format("block{}.", i);
    recipe.choices[prefix + "method"] = block.name;
    recipe.choices[prefix + "sites"] = fmt::format("{}", fmt::join(block.sites, "|"));
    for (const auto& [name, value] : block.options) recipe.options[prefix + name] = value;
    for (const auto& [name, word] : block.choices) recipe.choices[prefix + name] = word;
  }
}

}  // namespace

Plan::Plan(const Model& model, const Data& data, const Method& method, const FitOptions& options)
    : request(request_for(model, data, options)),
      recipe(make_recipe(method, request)),
      joint(log_joint(model, request.observations, recipe.guide)) {}

Posterior Plan::posterior(Draws draws, Recipe followed) const {
  if (followed.blocks.empty()) {
    record_rate(followed, draws.rates[0]);
  } else {
    record_blocks(followed, draws.rates);
  }
  PosteriorContents contents{.table = std::move(draws.table),
                             .latents = joint.latents,
                             .outcome = outcome_of(request.model, joint, followed.guide),
                             .record = {.method = followed.name,
                                        .options = followed.options,
                                        .choices = followed.choices,
                                        .steps = followed.steps,
                                        .warmup = followed.warmup,
                                        .batch = Batches::largest(joint.rows, followed.batch),
                                        .chains = followed.chains,
                                        .seed = request.options.seed,
                                        .rows = joint.rows,
                                        .network = {}},
                             .encoding = {},
                             .fresh_draws = joint.fresh_draws(),
                             .estimators = joint.estimators};
  if (followed.finish) followed.finish(contents, request);
  contents.health = assess({request, followed, joint, contents, draws.readings});
  return PosteriorContents::wrap(std::move(contents));
}

Posterior fit(const Model& model, const Data& data, const Method& method,
              const FitOptions& options) {
  return drive(Plan(model, data, method, options));
}

}  // namespace dubito
