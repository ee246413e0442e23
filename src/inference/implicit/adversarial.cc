// Generative adversarial networks: a critic and the model's global sites, as two blocks with
// opposed objectives.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inference/implicit/critic.h"
#include "inference/implicit/simulator.h"
#include "inference/methods/composition.h"
#include "model/own_objective.h"
#include "ops/families/noise.h"
#include "ops/internal.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

double distance_between(const Tensor& a, Index i, const Tensor& b, Index k) {
  const Index size = a.shape()[1];
  const std::span first = a.values<double>().subspan(i * size, size);
  const std::span second = b.values<double>().subspan(k * size, size);
  double total = 0;
  for (Index j = 0; j < size; ++j) total += (first[j] - second[j]) * (first[j] - second[j]);
  return total;
}

/// The share of `rows` that have one of `others` among their nearest neighbours (Naeem et al.
/// 2020). If both have one distribution, it is 1 - 2^-neighbours on average.
double coverage(const Tensor& rows, const Tensor& others, Index neighbours) {
  const Index count = rows.shape()[0];
  std::vector<double> distances(count);
  Index covered = 0;
  for (Index i = 0; i < count; ++i) {
    for (Index k = 0; k < count; ++k) distances[k] = distance_between(rows, i, rows, k);
    std::ranges::nth_element(distances, distances.begin() + neighbours);
    Index k = 0;
    while (k < count && !(distance_between(rows, i, others, k) <= distances[neighbours])) ++k;
    covered += k < count ? 1 : 0;
  }
  return static_cast<double>(covered) / static_cast<double>(count);
}

/// A game's loss says nothing of its result, so this compares the two sets of rows themselves.
void check_coverage(PosteriorContents& contents, const Request& request,
                    const ColumnScales& scales) {
  constexpr Index most_rows = 500;
  constexpr Index neighbours = 20;
  if (request.observations.rows <= 2 * neighbours) return;
  const Simulator simulator(request, "adversarial");
  const Tensor real =
      simulator.compute_rows(scales.standardised(simulator.real_row()), most_rows, 1, {});
  const Value row = scales.standardised(simulator.simulated_row(contents.latents, "check"));
  double least = 1;
  for (Index chain = 0; chain < contents.stored_rows(); ++chain) {
    Data point;
    for (const auto& [name, table] : contents.table) point.emplace(name, table.rows(chain, 1));
    const Tensor simulated = simulator.compute_rows(row, most_rows, 1, point);
    least = std::min(least, coverage(real, simulated, neighbours));
  }
  if (least >= 0.9) return;
  contents.health = Health{};
  contents.health->warnings.push_back(
      fmt::format("{:.0f}% of the rows have no simulated row near them, so the model misses part "
                  "of the data. Try more steps, standardised data, or the other game.",
                  100 * (1 - least)));
}

void adversarial(Recipe& recipe, const Request& request) {
  const Simulator simulator(request, recipe.name);
  for (const Site& site : request.model.sites()) {
    if (std::ranges::count(simulator.parameters(), &site) > 0) continue;
    require_differentiable(site, request.model);
  }
  const ColumnScales scales(simulator.compute_rows(simulator.real_row(), 10'000, 1, {}));
  const Value real = scales.standardised(simulator.real_row());
  const Value fake = scales.standardised(simulator.simulated_row({}, "fake"));
  const Critic critic(request.model, real.shape()[0],
                      static_cast<Index>(recipe.options.at("critic-units")),
                      Critic::Activation::relu);

  // Penalising the slope between the two kinds of row keeps the way from one to the other open.
  const Value between = fake + uniform_noise("~between", {.per_row = true}) * (real - fake);
  const Value steepness = sum(square(slice(critic.slope(between), 0, simulator.outcome_size())));
  const bool is_plain = recipe.choices.at("game") == "plain";
  const double penalty = recipe.options.emplace("penalty", is_plain ? 0.03 : 1).first->second;
  const Value judging =
      is_plain ? -softplus(-critic(real)) - softplus(critic(fake)) - penalty * steepness
               : critic(real) - critic(fake) - penalty * square(relu(sqrt(steepness + 1e-12) - 1));
  const Value fooling = is_plain ? -softplus(-critic(fake)) : critic(fake);

  FitOptions options = request.options;
  options.steps = options.steps.value_or(10'000);
  options.batch = options.batch.value_or(recipe.batch);
  const double rate = recipe.options.at("learning-rate");
  // The game's score is no likelihood, and priors at their full weight would outweigh it.
  const Variational generator{.learning_rate = rate, .kl_weight = 1e-6, .guide = point()};
  critic.compose(
      {{.sites = Critic::sites, .method = Map{.learning_rate = rate}, .objective = {judging}},
       {.method = generator, .objective = {fooling}}},
      recipe, {request.model, request.data, options, request.traits, {}, request.observations});
  play_game(recipe.blocks[0], /*layered=*/true);
  play_game(recipe.blocks[1], request.traits.layered);
  for (Recipe& block : recipe.blocks) block.advice = ", or standardised data";
  recipe.finish = [tidy = recipe.finish, scales](PosteriorContents& contents,
                                                 const Request& asked) {
    tidy(contents, asked);
    check_coverage(contents, asked, scales);
  };
}

}  // namespace

std::vector<MethodSpec> adversarial_methods() {
  // clang-format off
  constexpr OptionSpec rate{"learning-rate", 0.002, 1e-30, 1e20, false,
      "Adam's first step size, which decays to zero"};
  constexpr OptionSpec penalty{"penalty", std::nullopt, 0, 1e6, false,
      "On the critic's slope [0.03; in the Wasserstein game, 1]"};
  constexpr OptionSpec units{"critic-units", 64, 1, 4096, true,
      "In each of the critic's two hidden layers"};
  const ChoiceSpec game{"game", {"plain", "wasserstein"},
      "Whether the critic classifies rows, or measures how far they must move"};
  return {{"adversarial", "A generative adversarial network", {rate, penalty, units}, {game},
           adversarial, {.suits_networks = false}}};
  // clang-format on
}

Method::Method(const Adversarial& options)
    : Method("adversarial",
             given({{"learning-rate", options.learning_rate},
                    {"penalty", options.penalty},
                    {"critic-units", options.critic_units}}),
             given<std::string>({{"game", options.game}})) {}

}  // namespace dubito
