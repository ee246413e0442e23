// Blocks: a partition of the latent sites, with a recipe for each part and one log joint for all.

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "dubito/inference.h"
#include "graph/node.h"
#include "inference/recipe.h"

namespace dubito {
namespace {

/// Each block's sites, in the model's order.
std::vector<SiteNames> partition(const Blocks& blocks, const Request& request) {
  SiteNames rest = latent_names(request.model, request.data);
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

void compose(const Blocks& blocks, Recipe& recipe, const Request& request) {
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
}

CustomMethod composed_method(const Blocks& blocks) {
  if (blocks.empty()) fail("the list of blocks is empty.");
  const auto prepare = [blocks](Recipe& recipe, const Request& request) {
    if (!request.latents.empty()) {
      fail("the block of {} has blocks of its own. Put them all in one list.",
           quoted_list(request.latents));
    }
    compose(blocks, recipe, request);
  };
  return {"blocks", prepare};
}

}  // namespace

Method::Method(const Blocks& blocks)
    : Method(std::make_shared<const CustomMethod>(composed_method(blocks))) {}

}  // namespace dubito
