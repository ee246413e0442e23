#include "inference/recipe.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "algorithms/adam.h"
#include "algorithms/scale_free_adam.h"
#include "core/fail.h"
#include "distributions/family.h"
#include "dubito/ops.h"
#include "inference/methods/methods.h"

namespace dubito {
namespace {

void require_in_range(std::string_view name, std::optional<Index> value, Index lowest,
                      Index highest = 1'000'000'000) {
  if (value && (*value < lowest || *value > highest)) {
    fail("{} is {}, but must be from {} to {}.", name, *value, lowest, highest);
  }
}

void require_no_need_of_steps(const std::string& method) {
  if (method_traits(method).takes_zero_steps) return;
  std::set<std::string_view> others;
  for (const MethodSpec& spec : method_specs()) {
    if (spec.traits.takes_zero_steps) others.insert(spec.name);
  }
  fail("steps is 0, but {} needs some. Only {} take trained weights as they are.", method,
       fmt::join(others, ", "));
}

void set_warmup(Recipe& recipe, const FitOptions& options, Index usual) {
  require_in_range("warmup", options.warmup, 0, std::max<Index>(recipe.steps - 1, 0));
  recipe.warmup = options.warmup.value_or(usual);
}

/// The site's own value, which no gradient reaches. Its density is zero outside the support.
StandIn discrete_stand_in(const Site& site, Index rows) {
  Parameter parameter{.name = site.name,
                      .shape = site.value.shape(),
                      .start = {.mean = std::round(site.start.mean), .spread = 0}};
  if (site.value.per_row()) parameter = by_row(parameter, rows);
  const Value value = stop_gradient(parameter.value());
  return {{parameter}, value, sum(site.distribution.log_prob(value))};
}

BoundGuide sampler_guide(const Recipe& recipe, Index rows) {
  return {.stand_in = [name = recipe.name, takes = recipe.takes_discrete, rows](const Site& site) {
    if (!is_discrete(site.distribution.support())) {
      return point_stand_in(site, /*with_jacobian=*/true, rows);
    }
    if (takes) return discrete_stand_in(site, rows);
    fail(
        "site \"{}\" is discrete, so {} cannot infer it. Give it data, sum it out, or put it in a "
        "block of its own with gibbs or, if it has no upper bound, a Conditional.",
        site.name, name);
  }};
}

}  // namespace

Recipe make_recipe(const Method& method, const Request& request) {
  const FitOptions& options = request.options;
  require_in_range("steps", options.steps, request.traits.trained ? 0 : 1);
  if (options.steps == 0) require_no_need_of_steps(method.name());
  require_in_range("keep", options.keep, 1);
  require_in_range("batch", options.batch, 1);
  require_in_range("chains", options.chains, 1, 10'000);

  Recipe recipe;
  recipe.name = method.name();
  recipe.sites = request.latents;
  // A step and a draw cost far more on images or sequences than on a table.
  recipe.steps = options.steps.value_or(request.traits.structured ? 12'000 : 24'000);
  recipe.batch = options.batch.value_or(128);
  recipe.chains = options.chains.value_or(1);
  recipe.options = method.options();
  recipe.choices = method.choices();
  recipe.asked_guide = method.guide();
  if (const auto groups = request.data.find(group_input); groups != request.data.end()) {
    for (Index row = 0; row < groups->second.size(); ++row)
      recipe.groups.push_back(static_cast<Index>(groups->second[row]));
  }
  if (recipe.options.contains("temperature")) recipe.temperature = recipe.options.at("temperature");
  if (method.name() != Method().name()) recipe.advice = ", or the method " + Method().name();

  if (const CustomMethod* custom = CustomMethod::of(method)) {
    custom->prepare(recipe, request);
    return recipe;
  }
  const MethodSpec& spec = method_named(method.name());
  for (const OptionSpec& option : spec.options) {
    if (option.name.ends_with("rate")) recipe.rate_name = option.name;
  }
  if (recipe.options.contains(recipe.rate_name)) recipe.rate = recipe.options.at(recipe.rate_name);
  spec.prepare(recipe, request);
  return recipe;
}

void keep_samples(Recipe& recipe, const Request& request, const Schedule& schedule,
                  Index usual_warmup) {
  recipe.guide = sampler_guide(recipe, request.traits.rows);
  recipe.sampling = schedule;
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

void keep_tuned_samples(Recipe& recipe, const Request& request, const UsualLength& usual) {
  FitOptions options = request.options;
  options.keep = options.keep.value_or(usual.keep);
  recipe.steps = options.steps.value_or(usual.steps);
  recipe.chains = options.chains.value_or(4);
  recipe.rate = 1;  // Unused, but it spares the search.
  keep_samples(recipe, {request.model, request.data, options, request.traits}, {},
               recipe.steps / 2);
}

Index latent_elements(const Request& request) {
  Index elements = 0;
  for (const Site& site : request.model.sites()) {
    if (!request.infers(site.name)) continue;
    elements += type_of(site.value).size() * (site.value.per_row() ? request.traits.rows : 1);
  }
  return elements;
}

Index usual_keep(const Request& request) {
  return std::clamp<Index>(2'500'000 / std::max<Index>(latent_elements(request), 1), 25, 1'000);
}

void use_all_rows(Recipe& recipe, const Request& request) {
  const Index rows = request.traits.rows;
  if (const std::optional<Index> batch = request.options.batch; batch && *batch < rows) {
    fail(
        "{}: batch is {}, but each step needs all {} rows. Leave batch unset, or use the method "
        "{}.",
        recipe.name, *batch, rows, Method().name());
  }
  recipe.batch = std::max<Index>(rows, 1);
}

void keep_optimum(Recipe& recipe, const Request& request, BoundGuide guide) {
  recipe.guide = std::move(guide);
  set_warmup(recipe, request.options, recipe.steps / 6);
  recipe.kept = {recipe.steps - 1};
  const Schedule schedule{.kind = Schedule::Kind::cosine, .cycle = recipe.steps};
  recipe.algorithm = [schedule, layered = request.traits.layered](double rate) -> Algorithm {
    if (layered) return algorithms::Adam{rate, schedule};
    return algorithms::ScaleFreeAdam{rate, schedule};
  };
}

}  // namespace dubito
