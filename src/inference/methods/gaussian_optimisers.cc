// The optimisers that learn a Gaussian as they go. Their last steps draw from it, so the posterior
// is a table of draws, as a sampler's is.

#include <algorithm>
#include <numeric>

#include "algorithms/adam.h"
#include "algorithms/gaussian/ivon.h"
#include "algorithms/gaussian/swag.h"
#include "algorithms/scale_free_adam.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "inference/methods/point_fit.h"
#include "inference/methods/widening.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

bool is_new_network_of_a_table(const Traits& traits) {
  return traits.layered && !traits.structured && !traits.trained;
}

/// One Gaussian covers little of a network's posterior, so a new one gets several brief chains,
/// which together cost about as much as the usual one.
void run_several_on_a_table(Recipe& recipe, const Request& request, Index chains) {
  if (!is_new_network_of_a_table(request.traits)) return;
  recipe.steps = request.options.steps.value_or(8'000);
  recipe.chains = request.options.chains.value_or(chains);
}

/// The Gaussian is too narrow to keep its mean from fitting the noise, so it stops early as map
/// does.
void find_centre(Recipe& recipe, const Request& request) {
  find_mode(recipe, request);
  recipe.guide = point_guide(/*with_jacobian=*/true);
  widen_at_end(recipe, request);
}

/// Keeps the last steps, and returns the first of them.
Index keep_last_draws(Recipe& recipe, const Request& request, Index usual_warmup) {
  recipe.warmup = request.options.warmup.value_or(usual_warmup);
  recipe.needs_finish = true;  // Until its last steps, another block would see no draw.
  const Index usual = request.traits.layered ? 25 : usual_keep(request);
  const Index keep =
      std::min(request.options.keep.value_or(usual), (recipe.steps - recipe.warmup) / 2);
  if (keep < 1) {
    fail("{}: steps is {} and warmup is {}, which leaves no step to draw in. Raise steps.",
         recipe.name, recipe.steps, recipe.warmup);
  }
  recipe.kept.resize(keep);
  std::iota(recipe.kept.begin(), recipe.kept.end(), recipe.steps - keep);
  return recipe.kept.front();
}

void warn_at_end(Recipe& recipe, std::string warning) {
  recipe.finish = [text = std::move(warning), earlier = recipe.finish](PosteriorContents& contents,
                                                                       const Request& request) {
    if (earlier) earlier(contents, request);
    contents.health = Health{};
    contents.health->warnings.push_back(text);
  };
}

/// What takes the warm-up's steps. With layers, its step stays constant.
Algorithm climber(const Recipe& recipe, const Request& request) {
  const double rate = *adam_rate.fallback;
  if (request.traits.layered) return algorithms::Adam{.rate = rate};
  return algorithms::ScaleFreeAdam{rate, {Schedule::Kind::cosine, recipe.warmup}};
}

void ivon(Recipe& recipe, const Request& request) {
  const Traits& traits = request.traits;
  run_several_on_a_table(recipe, request, 3);
  // The noise of a small batch would hide the curvature.
  if (!traits.layered) {
    recipe.batch = request.options.batch.value_or(std::max<Index>(1'024, traits.rows / 20));
  }
  find_centre(recipe, request);
  const Index first_draw = keep_last_draws(recipe, request, recipe.steps / 6);
  // No fallback, or an imported head would be given the temperature that suits a sampler.
  recipe.options.emplace("temperature", 1);
  // At the bound's true peak a network is pruned, so it leaves its narrow start slowly.
  algorithms::Ivon newton{.optimiser = climber(recipe, request),
                          .rate = *recipe.rate,
                          .temperature = recipe.temperature,
                          .forgetting = traits.layered ? 5e-4 : 0.01,
                          .warmup = recipe.warmup,
                          .first_draw = first_draw,
                          .stops_early = recipe.validation_rows > 0};
  recipe.algorithm = [newton](double /*rate*/) { return newton; };
  const auto batches =
      static_cast<double>(std::max<Index>(divide_up(traits.rows, recipe.batch), 1));
  if (traits.layered || newton.forgotten(batches) >= 15) return;
  warn_at_end(recipe,
              "ivon has had too little time to learn its variances, which may be too small. Try "
              "more steps or a larger batch.");
}

void swag(Recipe& recipe, const Request& request) {
  const Traits& traits = request.traits;
  run_several_on_a_table(recipe, request, 6);
  recipe.options.emplace(adam_rate.name, is_new_network_of_a_table(traits) ? 0.01 : 0.003);
  recipe.rate = recipe.options.at(recipe.rate_name);
  recipe.batch = request.options.batch.value_or(std::clamp<Index>(traits.rows / 32, 1, 128));
  find_centre(recipe, request);
  const bool stops_early = recipe.validation_rows > 0;
  const Index rows = traits.rows - recipe.validation_rows;
  if (recipe.batch >= rows) {
    fail(
        "swag takes its spread from the noise of batches, but batch is {} and it learns from {}. "
        "Lower batch, or use another method.",
        recipe.batch, counted(rows, "row"));
  }
  const Index first_draw =
      keep_last_draws(recipe, request, stops_early ? recipe.steps / 6 : recipe.steps * 3 / 4);
  double& rank = recipe.options.at("rank");
  rank = std::min(rank, static_cast<double>(first_draw - recipe.warmup));
  algorithms::Swag averager{.optimiser = algorithms::Adam{.rate = *recipe.rate},
                            .warmup = recipe.warmup,
                            .first_draw = first_draw,
                            .rank = static_cast<Index>(rank),
                            .stops_early = stops_early};
  recipe.algorithm = [averager](double /*rate*/) { return averager; };
  if (traits.layered) return;
  warn_at_end(recipe,
              "swag's spread is its optimiser's, which the learning-rate and the batch set, and "
              "not the posterior's. For a model with no layers, use nuts.");
}

}  // namespace

std::vector<MethodSpec> gaussian_optimiser_methods() {
  // clang-format off
  constexpr OptionSpec newton_rate{"learning-rate", 0.1, 1e-30, 1e30, false,
      "The share of Newton's step at first, which decays to zero"};
  constexpr OptionSpec temperature{"temperature", std::nullopt, 1e-9, 1e6, false,
      "1 gives the true bound; less narrows the Gaussian [1]"};
  constexpr OptionSpec constant_rate{"learning-rate", std::nullopt, 1e-30, 1e30, false,
      "Adam's constant step size, which sets the spread [0.003; 0.01 for a new network of a table]"};
  constexpr OptionSpec rank{"rank", 20, 1, 1000, true,
      "The iterates that give the correlations"};
  return {{"ivon", "Variational online Newton: a Gaussian for each weight, at one gradient a step",
           {newton_rate, temperature, validation_share}, {}, ivon},
          {"swag", "A Gaussian with the moments of an optimiser's late iterates",
           {constant_rate, rank, validation_share}, {}, swag}};
  // clang-format on
}

Method::Method(const Ivon& options)
    : Method("ivon", given({{"learning-rate", options.learning_rate},
                            {"temperature", options.temperature},
                            {"validation", options.validation}})) {}

Method::Method(const Swag& options)
    : Method("swag", given({{"learning-rate", options.learning_rate},
                            {"rank", options.rank},
                            {"validation", options.validation}})) {}

}  // namespace dubito
