// The methods that run Adam: on a point or on several, with dropout or without.

#include "algorithms/adam.h"
#include "core/fail.h"
#include "inference/methods/left_out.h"
#include "inference/methods/point_fit.h"
#include "inference/methods/widening.h"
#include "model/guides/dropout_guide.h"
#include "model/weight_layers.h"

namespace dubito {
namespace {

/// A network's mode fits the noise, and a learnt scale then shrinks to nothing. Many labelled rows
/// hold a classifier back by themselves.
bool can_overfit(const Request& request) {
  const Traits& traits = request.traits;
  return traits.parameters > 100 && !(traits.classifies && traits.rows > 20'000) &&
         !weight_layers(request.model, request.data).empty();
}

void stop_early(Recipe& recipe, const Request& request, bool by_default) {
  if (recipe.steps == 0) recipe.options["validation"] = 0;
  recipe.options.emplace("validation", by_default && can_overfit(request) ? 0.1 : 0);
  recipe.validation_rows = left_out_count(recipe.options.at("validation"), request.traits.rows);
}

void dropout(Recipe& recipe, const Request& request) {
  DropoutRates rates{.dense_only = recipe.choices.at("layers") == "dense"};
  if (recipe.options.contains("dropout")) rates.rate = recipe.options.at("dropout");
  keep_optimum(recipe, request, dropout_guide(request.model, request.data, rates, request.latents));
  const bool is_gals = recipe.choices.at("schedule") == "constant";
  if (is_gals) recipe.algorithm = [](double rate) { return algorithms::Adam{.rate = rate}; };
  stop_early(recipe, request, /*by_default=*/!is_gals);
  if (recipe.chains == 1) widen_at_end(recipe, request);
}

void plain(Recipe& recipe, const Request& request) {
  recipe.is_point = true;
  find_mode(recipe, request);
  if (recipe.chains == 1) widen_at_end(recipe, request);  // Several differ, which widens.
}

/// Members that all started at trained weights would agree, so each starts at a draw of the prior.
BoundGuide with_scattered_starts(BoundGuide guide) {
  guide.stand_in = [plain = guide.stand_in](const Site& site) {
    StandIn stand_in = plain(site);
    Parameter& point = stand_in.parameters[0];
    if (point.start.trained) point.start.spread = point.prior_scale;
    return stand_in;
  };
  return guide;
}

void ensemble(Recipe& recipe, const Request& request) {
  recipe.chains = request.options.chains.value_or(12);
  find_mode(recipe, request);
  recipe.guide = with_scattered_starts(recipe.guide);
}

void bootstrap(Recipe& recipe, const Request& request) {
  if (request.traits.rows == 0) fail("bootstrap resamples the rows, but the data has none.");
  ensemble(recipe, request);
  recipe.resamples = true;
}

}  // namespace

void find_mode(Recipe& recipe, const Request& request) {
  keep_optimum(recipe, request, point_guide(/*with_jacobian=*/false));
  stop_early(recipe, request, /*by_default=*/true);
}

std::vector<MethodSpec> optimiser_methods() {
  // clang-format off
  constexpr OptionSpec dropped{"dropout", std::nullopt, 1e-6, 0.95, false,
      "Share of each layer's inputs that is dropped [0.25; up to a fan-in of 64, 0.05]"};
  const ChoiceSpec layers{"layers", {"all", "dense"}, "The layers whose inputs are dropped"};
  const ChoiceSpec schedule{"schedule", {"cosine", "constant"},
      "Whether Adam's step decays to zero, or stays as in Gal's experiments"};
  return {
      {"dropout", "MC dropout: masks stay on when predicting", {adam_rate, dropped, validation_share},
       {layers, schedule}, dropout, {.takes_zero_steps = true, .masks_layers = true}},
      {"ensemble", "Plain networks from independent starts; 12 chains unless told",
       {adam_rate, validation_share}, {}, ensemble},
      {"bootstrap", "An ensemble whose members each resample the rows",
       {adam_rate, validation_share}, {}, bootstrap},
      {"map", "The posterior's mode: a plain network, with no epistemic uncertainty",
       {adam_rate, validation_share}, {}, plain, {.takes_zero_steps = true}}};
  // clang-format on
}

Method::Method(const Dropout& options)
    : Method("dropout",
             given({{adam_rate.name, options.learning_rate},
                    {"dropout", options.dropout},
                    {"validation", options.validation}}),
             given<std::string>({{"layers", options.layers}, {"schedule", options.schedule}})) {}

Method::Method(const Ensemble& options)
    : Method("ensemble",
             given({{adam_rate.name, options.learning_rate}, {"validation", options.validation}})) {
}

Method::Method(const Bootstrap& options)
    : Method("bootstrap",
             given({{adam_rate.name, options.learning_rate}, {"validation", options.validation}})) {
}

Method::Method(const Map& options)
    : Method("map",
             given({{adam_rate.name, options.learning_rate}, {"validation", options.validation}})) {
}

}  // namespace dubito
