// The methods that run a user's functions: a sampler, and a conditional.

#include "algorithms/gibbs.h"
#include "algorithms/user_sampler.h"
#include "core/fail.h"
#include "core/text.h"
#include "distributions/family.h"
#include "dubito/inference.h"
#include "inference/recipe.h"
#include "ops/broadcast.h"
#include "ops/compute.h"

namespace dubito {
namespace {

CustomMethod method_for(const Sampler& sampler) {
  if (sampler.name.empty()) fail("a Sampler needs a name, which its posteriors record.");
  if (!sampler.step) fail("the sampler {} has no step function.", sampler.name);
  const auto prepare = [sampler](Recipe& recipe, const Request& request) {
    recipe.uses_gradient = sampler.uses_gradient;
    recipe.takes_discrete = !sampler.uses_gradient;
    if (!sampler.uses_batches) use_all_rows(recipe, request);
    keep_tuned_samples(recipe, request, {.steps = 20'000, .keep = usual_keep(request)});
    recipe.advice = "Try smaller steps in " + sampler.name;
    recipe.algorithm = [sampler, warmup = recipe.warmup](double /*rate*/) {
      return algorithms::UserSampler{sampler, warmup};
    };
  };
  return {sampler.name, prepare};
}

/// One draw with the shape of the site's values, to which the parameters are broadcast.
Tensor draw_for(const std::string& site, const Shape& shape, const Distribution& distribution,
                Key key) {
  if (!variables_of(Family::parameters_of(distribution)).empty()) {
    fail(
        "the conditional of \"{}\" depends on a site or an input of a model. Build it from the "
        "numbers that it is given.",
        site);
  }
  const std::string who = fmt::format("the conditional of \"{}\"", site);
  const Type type = broadcast_type(who, draw_type(distribution), {.shape = shape});
  const Value draw = draw_from(distribution, "conditional", type);
  return reshaped(compute_draws({&draw, 1}, {.key = key}).front(), type.shape);
}

CustomMethod method_for(const Conditional& conditional) {
  if (!conditional.distribution == !conditional.draw) {
    fail("a Conditional needs exactly one of its functions, distribution or draw.");
  }
  const auto prepare = [conditional](Recipe& recipe, const Request& request) {
    if (recipe.sites.empty()) recipe.sites = latent_names(request.model, request.data);
    if (recipe.sites.size() > 1) {
      fail("a Conditional redraws one site, but was given {}. Give each a block of its own.",
           quoted_list(recipe.sites));
    }
    recipe.uses_gradient = false;
    recipe.takes_discrete = true;
    keep_tuned_samples(recipe, request, {.steps = 2'000, .keep = usual_keep(request)});
    recipe.advice = "Check the conditional";
    recipe.algorithm = [](double /*rate*/) { return algorithms::Gibbs{}; };
    recipe.conditional = [conditional, sites = recipe.sites](const Data& latents, Key key) {
      Random random(key.bits());
      if (conditional.draw) return conditional.draw(latents, random);
      return draw_for(sites[0], latents.at(sites[0]).shape(), conditional.distribution(latents),
                      key);
    };
  };
  return {"conditional", prepare};
}

}  // namespace

Method::Method(const Sampler& sampler)
    : Method(std::make_shared<const CustomMethod>(method_for(sampler))) {}

Method::Method(const Conditional& conditional)
    : Method(std::make_shared<const CustomMethod>(method_for(conditional))) {}

}  // namespace dubito
