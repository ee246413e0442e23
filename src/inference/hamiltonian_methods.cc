// The samplers that use every row in every gradient.

#include "core/fail.h"
#include "inference/methods.h"
#include "inference/recipe.h"

namespace dubito {
namespace {

/// A small model is sampled as Stan would. A network's trajectories never turn back, so it gets
/// about 60,000 gradients in all. One long chain would settle into a narrow part of the posterior
/// and be overconfident, so it too has four.
bool is_small(const Request& request) { return request.traits.parameters <= 100; }

/// A network's posterior bends too much for one covariance to help.
bool has_dense_mass(Recipe& recipe, const Request& request) {
  constexpr Index most_dense = 1'000;
  std::string& mass = recipe.choices.at("mass");
  if (mass == "auto") mass = is_small(request) && !request.traits.layered ? "dense" : "diagonal";
  if (mass == "dense" && request.traits.parameters > most_dense) {
    fail("a dense mass takes at most {} parameters, but the model has {}. Use mass diagonal.",
         most_dense, request.traits.parameters);
  }
  return mass == "dense";
}

algorithms::Adaptation full_batch(Recipe& recipe, const Request& request, Index network_steps) {
  use_all_rows(recipe, request);
  keep_tuned_samples(recipe, request,
                     is_small(request) ? UsualLength{.steps = 2'000, .keep = 1'000}
                                       : UsualLength{.steps = network_steps, .keep = 25});
  recipe.advice = "Standardise the data, or raise acceptance";
  return {.warmup = recipe.warmup,
          .acceptance = recipe.options.at("acceptance"),
          .dense = has_dense_mass(recipe, request)};
}

void hmc(Recipe& recipe, const Request& request) {
  recipe.options.emplace("leapfrogs", is_small(request) ? 32 : 64);
  // 0.65 goes furthest for its cost in many dimensions, and 0.8 diverges less.
  recipe.options.emplace("acceptance", is_small(request) ? 0.8 : 0.65);
  const algorithms::Hmc sampler{.leapfrogs = static_cast<Index>(recipe.options.at("leapfrogs")),
                                .adaptation = full_batch(recipe, request, 240)};
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

void nuts(Recipe& recipe, const Request& request) {
  recipe.options.emplace("depth", is_small(request) ? 10 : 7);
  const algorithms::Nuts sampler{.depth = static_cast<Index>(recipe.options.at("depth")),
                                 .adaptation = full_batch(recipe, request, 120)};
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

}  // namespace

std::vector<MethodSpec> hamiltonian_methods() {
  // clang-format off
  constexpr OptionSpec acceptance{"acceptance", 0.8, 0.05, 0.9999, false,
      "The acceptance rate to tune the step size for"};
  constexpr OptionSpec hmc_acceptance{"acceptance", std::nullopt, 0.05, 0.9999, false,
      "The acceptance rate to tune the step size for [0.8; 0.65 past 100 parameters]"};
  constexpr OptionSpec leapfrogs{"leapfrogs", std::nullopt, 1, 1e6, true,
      "Mean gradients in a step [32; 64 past 100 parameters]"};
  constexpr OptionSpec depth{"depth", std::nullopt, 1, 20, true,
      "A step takes under 2^depth gradients [10; 7 past 100 parameters]"};
  const ChoiceSpec mass{"mass", {"auto", "dense", "diagonal"},
      "Auto is diagonal with layers or past 100 parameters"};
  return {
      {"hmc", "Hamiltonian Monte Carlo on all the rows", {hmc_acceptance, leapfrogs}, {mass}, hmc},
      {"nuts", "The No-U-Turn sampler on all the rows", {acceptance, depth}, {mass}, nuts}};
  // clang-format on
}

Method::Method(const Hmc& options)
    : Method("hmc", given({{"acceptance", options.acceptance}, {"leapfrogs", options.leapfrogs}}),
             given<std::string>({{"mass", options.mass}})) {}

Method::Method(const Nuts& options)
    : Method("nuts", given({{"acceptance", options.acceptance}, {"depth", options.depth}}),
             given<std::string>({{"mass", options.mass}})) {}

}  // namespace dubito
