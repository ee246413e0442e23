// The stochastic-gradient samplers.

#include "algorithms/langevin.h"

#include <algorithm>

#include "algorithms/adaptive_sghmc.h"
#include "algorithms/muon.h"
#include "algorithms/sghmc.h"
#include "core/fail.h"
#include "inference/methods/methods.h"
#include "inference/recipe.h"

namespace dubito {
namespace {

/// Whole cycles of about 2,000 steps, and at least six of them.
Schedule restarts(Recipe& recipe) {
  const Index cycles = std::max<Index>(6, (recipe.steps + 1'000) / 2'000);
  recipe.options.emplace("cycle", std::max<Index>(2, recipe.steps / cycles));
  return {.kind = Schedule::Kind::cosine, .cycle = static_cast<Index>(recipe.options.at("cycle"))};
}

auto langevin_at_rate(const Recipe& recipe, const Schedule& schedule) {
  return [schedule, temperature = recipe.temperature](double rate) {
    return algorithms::Langevin{rate, temperature, schedule};
  };
}

auto sghmc_at_rate(const Recipe& recipe, const Schedule& schedule) {
  return [schedule, momentum = recipe.options.at("momentum"),
          temperature = recipe.temperature](double rate) {
    return algorithms::Sghmc{rate, momentum, temperature, schedule};
  };
}

void recast_adaptive(Recipe& recipe, const Request& request) {
  const Schedule schedule = restarts(recipe);
  const Index dropped_cycles = std::max<Index>(1, recipe.steps / schedule.cycle / 6);
  keep_samples(recipe, request, schedule, dropped_cycles * schedule.cycle);
  const double muon = recipe.options.contains("muon") ? recipe.options.at("muon") : 0;
  const auto has_filters = [&](const Site& site) {
    return request.infers(site.name) && algorithms::holds_filters(site.value.shape());
  };
  if (muon > 0 && std::ranges::none_of(request.model.sites(), has_filters))
    fail("muon moves the filters of convolutions, but the model has none. Leave it out.");
  if (muon > 0) recipe.advice = fmt::format(", or a muon below {:g}", muon);
  recipe.algorithm = [sghmc = sghmc_at_rate(recipe, schedule), muon,
                      warmup = recipe.warmup](double rate) -> Algorithm {
    const algorithms::AdaptiveSghmc sampler{sghmc(rate)};
    if (muon == 0) return sampler;
    return algorithms::Muon{sampler, muon, warmup};
  };
}

void recast(Recipe& recipe, const Request& request) {
  const Schedule schedule = restarts(recipe);
  keep_samples(recipe, request, schedule, schedule.cycle);
  recipe.algorithm = langevin_at_rate(recipe, schedule);
}

void sgld(Recipe& recipe, const Request& request) {
  const Schedule schedule{.kind = Schedule::Kind::polynomial};
  keep_samples(recipe, request, schedule, recipe.steps / 6);
  recipe.algorithm = langevin_at_rate(recipe, schedule);
  recipe.decays = true;
}

void sghmc(Recipe& recipe, const Request& request) {
  keep_samples(recipe, request, {}, recipe.steps / 6);
  recipe.algorithm = sghmc_at_rate(recipe, {});
}

}  // namespace

std::vector<MethodSpec> langevin_methods() {
  // clang-format off
  constexpr OptionSpec adaptive_rate{"rate", 0.01, 1e-30, 1e30, false,
      "Step size after preconditioning"};
  constexpr OptionSpec rate{"rate", std::nullopt, 1e-30, 1e30, false,
      "Step size on a row's mean loss [found by a short search]"};
  constexpr OptionSpec cycle{"cycle", std::nullopt, 2, 1e12, true,
      "Steps between restarts [about 2000, and at most a sixth of the steps]"};
  constexpr OptionSpec temperature{"temperature", 1, 0, 1e6, false,
      "1 samples the posterior; less sharpens it"};
  constexpr OptionSpec momentum{"momentum", 0.95, 0, 0.9999, false,
      "The share of the momentum that each step keeps"};
  constexpr OptionSpec muon{"muon", std::nullopt, 0, 1e6, false,
      "Step size by which Muon moves filters in warm-up [0, for none]"};
  constexpr MethodTraits samples{.forgets_start = true};
  return {
      {"recast-adaptive", "Cosine restarts on preconditioned SGHMC; needs no tuning",
       {adaptive_rate, cycle, temperature, momentum, muon}, {}, recast_adaptive, samples},
      {"recast", "Langevin dynamics with cosine restarts",
       {rate, cycle, temperature}, {}, recast, samples},
      {"sgld", "Langevin dynamics with a decaying step", {rate, temperature}, {}, sgld, samples},
      {"sghmc", "Langevin dynamics with momentum and a constant step",
       {rate, temperature, momentum}, {}, sghmc, samples}};
  // clang-format on
}

Method::Method(const RecastAdaptive& options)
    : Method("recast-adaptive", given({{"rate", options.rate},
                                       {"cycle", options.cycle},
                                       {"temperature", options.temperature},
                                       {"momentum", options.momentum},
                                       {"muon", options.muon}})) {}

Method::Method(const Recast& options)
    : Method("recast", given({{"rate", options.rate},
                              {"cycle", options.cycle},
                              {"temperature", options.temperature}})) {}

Method::Method(const Sgld& options)
    : Method("sgld", given({{"rate", options.rate}, {"temperature", options.temperature}})) {}

Method::Method(const Sghmc& options)
    : Method("sghmc", given({{"rate", options.rate},
                             {"temperature", options.temperature},
                             {"momentum", options.momentum}})) {}

}  // namespace dubito
