#include "inference/recipe.h"

#include <algorithm>

#include "core/fail.h"

namespace dubito {
namespace {

using Kind = Schedule::Kind;

void require_in_range(std::string_view name, Index value, Index lowest, Index highest) {
  if (value < lowest || value > highest) {
    fail("{} is {}, but must be from {} to {}.", name, value, lowest, highest);
  }
}

/// Up to `keep` of the sampling steps after warm-up, evenly spaced and ending on the last.
std::vector<Index> spaced_steps(const Schedule& schedule, Index warmup, const FitOptions& options) {
  const Index dropped = schedule.sampling_steps_before(warmup);
  const Index eligible = schedule.sampling_steps_before(options.steps) - dropped;
  if (eligible <= 0) {
    fail(
        "no draw would be kept: none of the steps from {} to {} is in the second half of a cycle. "
        "Raise steps, or lower warmup or cycle.",
        warmup, options.steps);
  }
  const Index keep = std::min(options.keep, eligible);
  std::vector<Index> kept(keep);
  for (Index i = 0; i < keep; ++i) {
    kept[i] = schedule.sampling_step(dropped + (i + 1) * eligible / keep - 1);
  }
  return kept;
}

/// Whole cycles of about 2,000 steps, and at least six of them.
Schedule restarts(Recipe& recipe, Index steps) {
  const Index cycles = std::max<Index>(6, (steps + 1'000) / 2'000);
  recipe.options.emplace("cycle", std::max<Index>(2, steps / cycles));
  return {.kind = Kind::cosine, .cycle = static_cast<Index>(recipe.options.at("cycle"))};
}

void sample(Recipe& recipe, const Schedule& schedule, Index usual_warmup,
            const FitOptions& options) {
  recipe.guide = point_guide(/*with_jacobian=*/true);
  recipe.warmup = options.warmup.value_or(usual_warmup);
  recipe.kept = spaced_steps(schedule, recipe.warmup, options);
}

void langevin(Recipe& recipe, const Schedule& schedule) {
  recipe.algorithm = [schedule, temperature = recipe.temperature](double rate) {
    return algorithms::Langevin{.rate = rate, .temperature = temperature, .schedule = schedule};
  };
}

auto sghmc_at_rate(const Recipe& recipe, const Schedule& schedule) {
  return [schedule, momentum = recipe.options.at("momentum"),
          temperature = recipe.temperature](double rate) {
    return algorithms::Sghmc{rate, momentum, temperature, schedule};
  };
}

void recast_adaptive(Recipe& recipe, const FitOptions& options) {
  const Schedule schedule = restarts(recipe, options.steps);
  const Index dropped_cycles = std::max<Index>(1, options.steps / schedule.cycle / 6);
  sample(recipe, schedule, dropped_cycles * schedule.cycle, options);
  recipe.algorithm = [sghmc = sghmc_at_rate(recipe, schedule)](double rate) {
    return algorithms::AdaptiveSghmc{sghmc(rate)};
  };
}

void recast(Recipe& recipe, const FitOptions& options) {
  const Schedule schedule = restarts(recipe, options.steps);
  sample(recipe, schedule, schedule.cycle, options);
  langevin(recipe, schedule);
}

void sgld(Recipe& recipe, const FitOptions& options) {
  const Schedule schedule{.kind = Kind::polynomial};
  sample(recipe, schedule, options.steps / 6, options);
  langevin(recipe, schedule);
  recipe.decays = true;
}

void sghmc(Recipe& recipe, const FitOptions& options) {
  sample(recipe, {}, options.steps / 6, options);
  recipe.algorithm = sghmc_at_rate(recipe, {});
}

void optimise(Recipe& recipe, Guide guide, const FitOptions& options) {
  recipe.guide = std::move(guide);
  recipe.warmup = options.warmup.value_or(options.steps / 6);
  recipe.kept = {options.steps - 1};
  recipe.algorithm = [steps = options.steps](double rate) {
    return algorithms::Adam{.rate = rate, .schedule = {.kind = Kind::cosine, .cycle = steps}};
  };
}

void vi(Recipe& recipe, const FitOptions& options) {
  optimise(recipe, mean_field_guide(), options);
}

void map(Recipe& recipe, const FitOptions& options) {
  optimise(recipe, point_guide(/*with_jacobian=*/false), options);
}

}  // namespace

Recipe make_recipe(const Method& method, const FitOptions& options) {
  constexpr Index billion = 1'000'000'000;
  require_in_range("steps", options.steps, 1, billion);
  require_in_range("warmup", options.warmup.value_or(0), 0, options.steps - 1);
  require_in_range("keep", options.keep, 1, billion);
  require_in_range("batch", options.batch, 1, billion);
  require_in_range("chains", options.chains, 1, 10'000);

  Recipe recipe;
  recipe.options = method.options();
  if (recipe.options.contains("rate")) recipe.rate = recipe.options.at("rate");
  if (recipe.options.contains("temperature")) recipe.temperature = recipe.options.at("temperature");

  static const std::map<std::string_view, void (*)(Recipe&, const FitOptions&)> methods{
      {"recast-adaptive", recast_adaptive},
      {"recast", recast},
      {"sgld", sgld},
      {"sghmc", sghmc},
      {"vi", vi},
      {"map", map}};
  methods.at(method.name())(recipe, options);
  if (method.name() != Method().name()) recipe.advice = ", or the method " + Method().name();
  return recipe;
}

}  // namespace dubito
