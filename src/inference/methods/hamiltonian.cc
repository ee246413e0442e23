// The samplers that use every row in every gradient.

#include "algorithms/hamiltonian.h"

#include <algorithm>

#include "algorithms/microcanonical/mclmc.h"
#include "core/fail.h"
#include "distributions/family.h"
#include "graph/passes.h"
#include "inference/methods/methods.h"
#include "inference/recipe.h"
#include "model/guides/non_centred.h"

namespace dubito {
namespace {

/// A network's trajectories never turn back, so it gets about 60,000 gradients in all. One long
/// chain would settle into a narrow part of the posterior and be overconfident, so it has four.
/// Any other model is sampled as Stan would.
bool is_large_network(const Request& request) {
  return request.traits.layered && request.traits.parameters > 100;
}

/// A network's posterior bends too much for one covariance to help.
bool has_dense_mass(Recipe& recipe, const Request& request) {
  constexpr Index most_dense = 1'000;
  std::string& mass = recipe.choices.at("mass");
  const Index elements = latent_elements(request);
  if (mass == "auto") mass = elements <= 100 && !request.traits.layered ? "dense" : "diagonal";
  if (mass == "dense" && elements > most_dense) {
    fail("a dense mass takes at most {} parameters, but the model has {}. Use mass diagonal.",
         most_dense, elements);
  }
  return mass == "dense";
}

/// A loop compounds its errors, which leaves minor modes: an ODE may fit with the wrong period.
bool is_recursion(const Request& request) {
  if (request.traits.layered) return false;
  const Model& model = request.model;
  std::vector<Value> roots;
  for (const Site& site : model.sites())
    std::ranges::copy(Family::parameters_of(site.distribution), std::back_inserter(roots));
  for (const NamedValue& factor : model.factors()) roots.push_back(factor.value);
  return std::ranges::any_of(topological_order(roots), is_in_loop);
}

algorithms::Adaptation full_batch(Recipe& recipe, const Request& request, Index network_steps) {
  use_all_rows(recipe, request);
  keep_tuned_samples(recipe, request,
                     is_large_network(request)
                         ? UsualLength{.steps = network_steps, .keep = 25}
                         : UsualLength{.steps = 2'000, .keep = usual_keep(request)});
  recipe.advice = "Standardise the data, or raise acceptance";
  return {.warmup = recipe.warmup,
          .acceptance = recipe.options.at("acceptance"),
          .dense = has_dense_mass(recipe, request),
          .scouts = is_recursion(request)};
}

void hmc(Recipe& recipe, const Request& request) {
  recipe.options.emplace("leapfrogs", is_large_network(request) ? 64 : 32);
  // 0.65 goes furthest for its cost in many dimensions, and 0.8 diverges less.
  recipe.options.emplace("acceptance", is_large_network(request) ? 0.65 : 0.8);
  const algorithms::Hmc sampler{.leapfrogs = static_cast<Index>(recipe.options.at("leapfrogs")),
                                .adaptation = full_batch(recipe, request, 240)};
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

void nuts(Recipe& recipe, const Request& request) {
  recipe.options.emplace("depth", is_large_network(request) ? 7 : 10);
  const algorithms::Nuts sampler{.depth = static_cast<Index>(recipe.options.at("depth")),
                                 .adaptation = full_batch(recipe, request, 120)};
  if (recipe.choices.at("hierarchy") == "non-centred") {
    recipe.guide = non_centred(std::move(recipe.guide), request.traits.rows);
  }
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

/// A network of a small table has further to go from its mode, and each step costs less.
Index microcanonical_steps(const Traits& traits) {
  constexpr Index usual = 1'400;
  if (traits.structured) return usual;
  return std::clamp<Index>(1'200'000 / std::max<Index>(traits.rows, 1), usual, 4 * usual);
}

void mclmc(Recipe& recipe, const Request& request) {
  // No chain covers a network's posterior, so there a long step is worth its bias.
  const bool is_network = is_large_network(request);
  use_all_rows(recipe, request);
  keep_tuned_samples(recipe, request,
                     is_network
                         ? UsualLength{.steps = microcanonical_steps(request.traits), .keep = 25}
                         : UsualLength{.steps = 20'000, .keep = usual_keep(request)});
  recipe.options.emplace("energy-error", is_network ? 0.003 : 1e-5);
  recipe.options.emplace("ensemble-steps", is_network ? recipe.warmup / 4 : 0);
  const algorithms::Mclmc sampler{
      .ensemble_steps = static_cast<Index>(recipe.options.at("ensemble-steps")),
      .warmup = recipe.warmup,
      .energy_error = recipe.options.at("energy-error")};
  if (sampler.ensemble_steps >= recipe.warmup) {
    fail(
        "mclmc: warmup is {} and ensemble-steps is {}, which leaves no step to tune on. Raise "
        "warmup or steps.",
        recipe.warmup, sampler.ensemble_steps);
  }
  recipe.optimising_steps = sampler.ensemble_steps;
  recipe.advice = "Standardise the data, or lower energy-error";
  recipe.algorithm = [sampler](double /*rate*/) { return sampler; };
}

}  // namespace

std::vector<MethodSpec> hamiltonian_methods() {
  // clang-format off
  constexpr OptionSpec acceptance{"acceptance", 0.8, 0.05, 0.9999, false,
      "The acceptance rate to tune the step size for"};
  constexpr OptionSpec hmc_acceptance{"acceptance", std::nullopt, 0.05, 0.9999, false,
      "The acceptance rate to tune the step size for [0.8; 0.65 for a network]"};
  constexpr OptionSpec leapfrogs{"leapfrogs", std::nullopt, 1, 1e6, true,
      "Mean gradients in a step [32; 64 for a network]"};
  constexpr OptionSpec depth{"depth", std::nullopt, 1, 20, true,
      "A step takes under 2^depth gradients [10; 7 for a network]"};
  constexpr OptionSpec energy_error{"energy-error", std::nullopt, 1e-12, 10, false,
      "Mean square for each parameter, which sets the step [1e-5; 0.003 for a network]"};
  constexpr OptionSpec ensemble_steps{"ensemble-steps", std::nullopt, 0, 1e9, true,
      "Passes of Adam that open the warm-up [0; a quarter of it for a network]"};
  const ChoiceSpec mass{"mass", {"auto", "dense", "diagonal"},
      "Auto is diagonal with layers or past 100 parameters"};
  const ChoiceSpec hierarchy{"hierarchy", {"as-written", "non-centred"},
      "The form of sites whose location or scale is latent"};
  return {
      {"hmc", "Hamiltonian Monte Carlo on all the rows", {hmc_acceptance, leapfrogs}, {mass}, hmc,
       {.uses_all_rows = true}},
      {"nuts", "The No-U-Turn sampler on all the rows", {acceptance, depth}, {mass, hierarchy},
       nuts, {.uses_all_rows = true, .limits_depth = true}},
      {"mclmc", "Microcanonical Langevin Monte Carlo on all the rows, from an ensemble",
       {energy_error, ensemble_steps}, {}, mclmc, {.uses_all_rows = true}}};
  // clang-format on
}

Method::Method(const Hmc& options)
    : Method("hmc", given({{"acceptance", options.acceptance}, {"leapfrogs", options.leapfrogs}}),
             given<std::string>({{"mass", options.mass}})) {}

Method::Method(const Nuts& options)
    : Method("nuts", given({{"acceptance", options.acceptance}, {"depth", options.depth}}),
             given<std::string>({{"mass", options.mass}, {"hierarchy", options.hierarchy}})) {}

Method::Method(const Mclmc& options)
    : Method("mclmc", given({{"energy-error", options.energy_error},
                             {"ensemble-steps", options.ensemble_steps}})) {}

}  // namespace dubito
