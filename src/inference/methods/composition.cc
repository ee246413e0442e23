// Blocks: a partition of the latent sites, with a recipe for each part. They share one log joint,
// but for those that have an objective of their own.

#include "inference/methods/composition.h"

#include <algorithm>
#include <ranges>

#include "algorithms/scale_free_adam.h"
#include "core/fail.h"
#include "core/text.h"
#include "graph/node.h"
#include "inference/methods/methods.h"
#include "model/own_objective.h"
#include "ops/compute.h"

namespace dubito {
namespace {

bool has_objective(const Block& block) { return !block.objective.empty(); }

/// Where no block uses the likelihood, the per-row latents that none names are only noise.
SiteNames simulated_sites(const Blocks& blocks, const Request& request) {
  SiteNames names;
  if (!std::ranges::all_of(blocks, has_objective)) return names;
  for (const Site& site : request.model.sites()) {
    const auto claims = [&](const Block& block) { return matches(block.sites, site.name); };
    if (site.value.per_row() && request.infers(site.name) && std::ranges::none_of(blocks, claims)) {
      names.push_back(site.name);
    }
  }
  return names;
}

/// Each block's sites, in the model's order.
std::vector<SiteNames> partition(const Blocks& blocks, const Request& request) {
  SiteNames rest = latent_names(request.model, request.data);
  for (const std::string& site : simulated_sites(blocks, request)) std::erase(rest, site);
  std::vector<SiteNames> parts(blocks.size());
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    if (blocks[i].sites.empty()) continue;
    parts[i] = latents_matching(blocks[i].sites, request.model, request.data);
    for (const std::string& site : parts[i]) {
      if (std::erase(rest, site) > 0) continue;
      const auto claims = [&](const Block& block) { return matches(block.sites, site); };
      fail("site \"{}\" is in two blocks, \"{}\" and \"{}\". Each latent belongs to one.", site,
           std::ranges::find_if(blocks, claims)->sites, blocks[i].sites);
    }
  }
  for (SiteNames& part : parts) {
    if (!part.empty()) continue;
    if (rest.empty()) fail("a block names no sites, but the other blocks leave it none.");
    part.swap(rest);
  }
  if (!rest.empty()) {
    fail("no block infers {}. Name each latent in a block, or let one with no sites take the rest.",
         quoted_list(rest));
  }
  return parts;
}

/// A block's defaults follow from its own sites, as if the others were observed.
Recipe recipe_for(const Block& block, const SiteNames& sites, const Request& whole,
                  FitOptions options) {
  if (block.batch) options.batch = block.batch;
  Request request{whole.model, whole.data, options, whole.traits, sites, whole.observations};
  request.traits.parameters = 0;
  for (const Site& site : whole.model.sites()) {
    if (request.infers(site.name)) request.traits.parameters += type_of(site.value).size();
  }
  Recipe recipe = make_recipe(block.method, request);

  // Every block fits the same rows, so none may stop early unless that was asked for, and refused.
  const auto& asked = block.method.options();
  const bool validates = asked.contains("validation") && asked.at("validation") > 0;
  if (validates || recipe.resamples || recipe.needs_finish) {
    fail("{}{} cannot be the method of a block, as it is for {}: it needs the fit to itself.",
         recipe.name, validates ? " with validation" : "", quoted_list(sites));
  }
  recipe.validation_rows = 0;
  if (recipe.options.contains("validation")) recipe.options["validation"] = 0;
  return recipe;
}

/// The block that says when draws are kept: one with cycles, or else a sampler. Of several, the one
/// that keeps fewest.
const Recipe& leader(const std::vector<Recipe>& recipes) {
  return *std::ranges::min_element(recipes, {}, [](const Recipe& recipe) {
    const bool cycles = recipe.sampling && recipe.sampling->kind == Schedule::Kind::cosine;
    return std::tuple(!cycles, !recipe.sampling, recipe.kept.size());
  });
}

void require_sampling_when_kept(const Recipe& block, std::span<const Index> kept) {
  const auto explores = [&](Index step) { return block.sampling->explores(step); };
  if (!block.sampling || std::ranges::none_of(kept, explores)) return;
  fail("the block of {} would be exploring when draws are kept. Give the blocks the same cycle.",
       quoted_list(block.sites));
}

void add_objectives(const Blocks& blocks, Recipe& recipe, const Request& request) {
  const Index players = std::ranges::count_if(blocks, has_objective);
  if (players == 0) return;
  const SiteNames simulated = simulated_sites(blocks, request);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    Recipe& block = recipe.blocks[i];
    if (method_traits(block.name).masks_layers) {
      fail("the masks of {} cannot reach a block's objective. Write them as per-row sites.",
           block.name);
    }
    if (!has_objective(blocks[i])) continue;
    block.own_joint = std::make_shared<const LogJoint>(log_joint_with(
        blocks[i].objective, request.model, request.observations, recipe.guide, simulated));
    if (players > 1 && block.name == Method(Map{}).name()) play_game(block, request.traits.layered);
  }
  if (players == std::ssize(blocks)) recipe.own_joint = recipe.blocks.back().own_joint;
}

/// Blocks climb through the draws of the simulated sites that their objectives depend on.
void require_gradients(const Blocks& blocks, const Request& request) {
  const SiteNames simulated = simulated_sites(blocks, request);
  std::vector<Value> read;
  for (const Block& block : blocks) std::ranges::copy(block.objective, std::back_inserter(read));
  for (const Site& site : std::views::reverse(request.model.sites())) {
    const auto is_site = [&](const Value& x) { return Node::of(x).attributes.label == site.name; };
    if (std::ranges::count(simulated, site.name) == 0 ||
        std::ranges::none_of(variables_of(read), is_site)) {
      continue;
    }
    require_differentiable(site, request.model);
    std::ranges::copy(Family::parameters_of(site.distribution), std::back_inserter(read));
  }
}

CustomMethod composed_method(const Blocks& blocks) {
  if (blocks.empty()) fail("the list of blocks is empty.");
  return {"blocks", std::bind_front(compose, blocks)};
}

}  // namespace

void use_adam(Recipe& recipe, algorithms::Adam memories) {
  const Schedule schedule{.kind = Schedule::Kind::cosine, .cycle = recipe.steps};
  recipe.algorithm = [=](double rate) {
    return algorithms::Adam{rate, schedule, memories.mean_memory, memories.square_memory};
  };
}

void play_game(Recipe& recipe, bool layered) {
  if (layered) return use_adam(recipe, {.mean_memory = 0});
  const Schedule schedule{.kind = Schedule::Kind::cosine, .cycle = recipe.steps};
  recipe.algorithm = [schedule](double rate) {
    return algorithms::ScaleFreeAdam{rate, schedule, algorithms::ScaleFreeAdam::Role::player};
  };
}

void compose(const Blocks& blocks, Recipe& recipe, const Request& request) {
  if (!request.latents.empty()) {
    fail("the block of {} has blocks of its own. Put them all in one list.",
         quoted_list(request.latents));
  }
  require_gradients(blocks, request);
  const std::vector<SiteNames> parts = partition(blocks, request);
  FitOptions options = request.options;
  const auto recipes = [&] {
    std::vector<Recipe> each;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      each.push_back(recipe_for(blocks[i], parts[i], request, options));
    }
    return each;
  };
  // The blocks step together, for as long and in as many chains as any would alone.
  options.warmup.reset();
  for (const Recipe& alone : recipes()) {
    options.steps = std::max(options.steps.value_or(0), alone.steps);
    options.chains = std::max(options.chains.value_or(0), alone.chains);
  }
  options.warmup = request.options.warmup ? request.options.warmup : leader(recipes()).warmup;
  recipe.blocks = recipes();

  recipe.steps = *options.steps;
  recipe.chains = *options.chains;
  recipe.warmup = *options.warmup;
  recipe.kept = leader(recipe.blocks).kept;
  recipe.batch = std::ranges::min_element(recipe.blocks, {}, &Recipe::batch)->batch;
  recipe.is_point = std::ranges::all_of(recipe.blocks, &Recipe::is_point);
  std::vector<GuidePart> guides;
  for (const Recipe& block : recipe.blocks) {
    require_sampling_when_kept(block, recipe.kept);
    guides.push_back({block.sites, block.guide});
  }
  recipe.guide = joined(std::move(guides));
  add_objectives(blocks, recipe, request);
}

Method::Method(const Blocks& blocks)
    : Method(std::make_shared<const CustomMethod>(composed_method(blocks))) {}

}  // namespace dubito
