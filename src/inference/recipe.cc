#include "inference/recipe.h"

#include <algorithm>

#include "core/fail.h"
#include "inference/methods.h"

namespace dubito {
namespace {

void require_in_range(std::string_view name, std::optional<Index> value, Index lowest,
                      Index highest = 1'000'000'000) {
  if (value && (*value < lowest || *value > highest)) {
    fail("{} is {}, but must be from {} to {}.", name, *value, lowest, highest);
  }
}

void set_warmup(Recipe& recipe, const FitOptions& options, Index usual) {
  require_in_range("warmup", options.warmup, 0, recipe.steps - 1);
  recipe.warmup = options.warmup.value_or(usual);
}

}  // namespace

Recipe make_recipe(const Method& method, const Request& request) {
  const FitOptions& options = request.options;
  require_in_range("steps", options.steps, 1);
  require_in_range("keep", options.keep, 1);
  require_in_range("batch", options.batch, 1);
  require_in_range("chains", options.chains, 1, 10'000);

  Recipe recipe;
  // A step and a draw cost far more on images or sequences than on a table.
  recipe.steps = options.steps.value_or(request.traits.structured ? 12'000 : 24'000);
  recipe.batch = options.batch.value_or(128);
  recipe.chains = options.chains.value_or(1);
  recipe.options = method.options();
  recipe.choices = method.choices();
  recipe.asked_guide = method.guide();
  if (recipe.options.contains("temperature")) recipe.temperature = recipe.options.at("temperature");
  if (method.name() != Method().name()) recipe.advice = ", or the method " + Method().name();

  const MethodSpec& spec = *std::ranges::find(method_specs(), method.name(), &MethodSpec::name);
  for (const OptionSpec& option : spec.options) {
    if (option.name.ends_with("rate")) recipe.rate_name = option.name;
  }
  if (recipe.options.contains(recipe.rate_name)) recipe.rate = recipe.options.at(recipe.rate_name);
  spec.prepare(recipe, request);
  return recipe;
}

void keep_samples(Recipe& recipe, const Request& request, const Schedule& schedule,
                  Index usual_warmup) {
  recipe.guide = point_guide(/*with_jacobian=*/true);
  set_warmup(recipe, request.options, usual_warmup);

  const Index dropped = schedule.sampling_steps_before(recipe.warmup);
  const Index eligible = schedule.sampling_steps_before(recipe.steps) - dropped;
  if (eligible <= 0) {
    fail(
        "no draw would be kept: {} steps end before the second half of a cycle after warm-up. "
        "Raise steps, or lower warmup or cycle.",
        recipe.steps);
  }
  const Index wanted = request.options.keep.value_or(request.traits.structured ? 25 : 100);
  const Index keep = std::min(wanted, eligible);
  for (Index i = 1; i <= keep; ++i) {
    recipe.kept.push_back(schedule.sampling_step(dropped + i * eligible / keep - 1));
  }
}

void keep_optimum(Recipe& recipe, const Request& request, BoundGuide guide) {
  recipe.guide = std::move(guide);
  set_warmup(recipe, request.options, recipe.steps / 6);
  recipe.kept = {recipe.steps - 1};
  recipe.algorithm = [steps = recipe.steps](double rate) {
    return algorithms::Adam{.rate = rate,
                            .schedule = {.kind = Schedule::Kind::cosine, .cycle = steps}};
  };
}

}  // namespace dubito
