// The samplers that need only densities: Metropolis and Gibbs.

#include "algorithms/gibbs.h"
#include "algorithms/metropolis.h"
#include "core/fail.h"
#include "distributions/family.h"
#include "inference/methods/methods.h"
#include "inference/recipe.h"

namespace dubito {
namespace {

void metropolis(Recipe& recipe, const Request& request) {
  recipe.uses_gradient = false;
  use_all_rows(recipe, request);
  keep_tuned_samples(recipe, request, {.steps = 20'000, .keep = usual_keep(request)});
  recipe.advice = "Standardise the data";
  // The best rate falls from 0.44 in one dimension towards 0.234 (Gelman, Roberts and Gilks 1996).
  recipe.options.emplace("acceptance",
                         0.234 + 0.206 / static_cast<double>(latent_elements(request)));
  const algorithms::Metropolis sampler{.warmup = recipe.warmup,
                                       .acceptance = recipe.options.at("acceptance")};
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

void gibbs(Recipe& recipe, const Request& request) {
  algorithms::Gibbs sampler;
  for (const Site& site : request.model.sites()) {
    if (!request.infers(site.name)) continue;
    const std::optional<Index> values = value_count(site.distribution);
    if (!values) {
      fail(
          "gibbs tries each value of a site, but \"{}\" has no fixed, finite number of them. Put "
          "it in a block with another method, or give its Conditional.",
          site.name);
    }
    sampler.sites.push_back({.elements = type_of(site.value).size(),
                             .values = *values,
                             .rows = site.value.per_row() ? request.traits.rows : 0});
    recipe.uses_row_densities |= site.value.per_row();
  }
  recipe.uses_gradient = false;
  recipe.takes_discrete = true;
  use_all_rows(recipe, request);
  keep_tuned_samples(recipe, request, {.steps = 2'000, .keep = usual_keep(request)});
  recipe.advice = "Check that the sites' start is possible";
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

}  // namespace

std::vector<MethodSpec> gradient_free_methods() {
  // clang-format off
  constexpr OptionSpec acceptance{"acceptance", std::nullopt, 0.05, 0.95, false,
      "The acceptance rate to tune the proposals for [0.44 for one parameter, falling to 0.234]"};
  return {{"metropolis", "Random-walk Metropolis on all the rows", {acceptance}, {}, metropolis,
           {.suits_networks = false}},
          {"gibbs", "Exact conditionals of finite discrete sites", {}, {}, gibbs,
           {.suits_networks = false}}};
  // clang-format on
}

Method::Method(const Metropolis& options)
    : Method("metropolis", given({{"acceptance", options.acceptance}})) {}

Method::Method(const Gibbs& /*options*/) : Method("gibbs") {}

}  // namespace dubito
