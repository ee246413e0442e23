#include "app/boosted/boosted.h"

#include "app/boosted/splines.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "nn/layers.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

constexpr const char* scores_input = "tree_scores";
constexpr const char* places_input = "spline_places";

Value features_variable(const Encoding& encoding) {
  return variable(encoding.input_name(), {.shape = encoding.input_shape(), .per_row = true});
}

}  // namespace

BoostedInputs::BoostedInputs(const TrainingSet& set, Encoding& encoding, const FitOptions& options,
                             const Console& console)
    : scores_(set, row_weights(set), options, console) {
  if (scores_.training()) training_[scores_input] = *scores_.training();
  place_knots(encoding, set, scores_.gains());
  const std::vector<Spline> splines = splines_of(encoding);
  if (splines.empty()) return;
  const Value places = places_among_knots(splines, features_variable(encoding));
  const Index rows = set.training.rows();
  const Tensor found =
      compute_draws({&places, 1}, {.data = set.training.graph_inputs(encoding), .rows = rows})[0];
  const std::span all = found.values<double>();
  training_[places_input] =
      Tensor({rows, std::ssize(splines)}, std::vector<float>(all.begin(), all.end()));
}

Value BoostedInputs::hidden(Model& model, const Encoding& encoding, const Value& features,
                            const std::vector<Index>& widths) const {
  std::vector<nn::GatedGroups> groups;
  if (const std::optional<Tensor>& scores = scores_.training()) {
    const Index count = scores->shape()[1];
    groups.push_back({"trees", reshape(model.input(scores_input, {count}), {1, count})});
  }
  if (const std::vector<Spline> splines = splines_of(encoding); !splines.empty()) {
    Index knots = 0;
    for (const Spline& spline : splines) knots += std::ssize(spline.knots);
    const Value values =
        model.random("splines.value", Normal(0, 1), {knots, Spline::functions}, {.spread = 0.1});
    groups.push_back(
        {"splines", interpolate(values, model.input(places_input, {std::ssize(splines)}))});
  }
  return nn::gated(model, features, widths, "hidden", groups);
}

void BoostedInputs::connect(PosteriorContents& contents) const {
  const Value features = features_variable(*contents.encoding);
  Bindings bindings;
  if (scores_.training()) bindings.emplace(scores_input, scores_.of(features, DrawLines(contents)));
  if (const std::vector<Spline> splines = splines_of(*contents.encoding); !splines.empty())
    bindings.emplace(places_input, places_among_knots(splines, features));
  substitute_in_outcome(contents, bindings);
}

// Splines make the loss sharper, and twice the restarts make up for the shorter step.
void suit_boosted(const FitCommand& command, Index rows, Method& method, FitOptions& options) {
  constexpr Index cycle = 1'000;
  if (method.name() != Method().name()) return;
  if (!options.steps && rows >= 5'000) options.steps = 36 * cycle;
  std::map<std::string, double> settings = method.options();
  if (!command.method_options.contains("rate")) settings["rate"] = 0.005;
  if (!options.steps || *options.steps >= 6 * cycle) settings.emplace("cycle", cycle);
  method = Method(method.name(), settings, method.choices());
}

}  // namespace dubito
