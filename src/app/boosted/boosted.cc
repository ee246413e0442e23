#include "app/boosted/boosted.h"

#include <fmt/ranges.h>

#include "app/boosted/splines.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "encoding/columns/column_encoder.h"
#include "nn/layers.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

constexpr const char* scores_input = "tree_scores";
constexpr const char* places_input = "spline_places";

/// A network that always saw the scores would lean on them, and never learn what it could learn
/// better itself. So a quarter of the rows come without, and each has a last entry that says so.
Tensor partly_hidden(const Tensor& scores, Key key) {
  const Index rows = scores.shape()[0];
  const Index outputs = scores.shape()[1];
  std::vector<float> all;
  all.reserve(rows * (outputs + 1));
  for (Index row = 0; row < rows; ++row) {
    const bool is_hidden = key.with(row).uniform() < 0.25;
    for (Index k = 0; k < outputs; ++k)
      all.push_back(is_hidden ? 0 : static_cast<float>(scores[row * outputs + k]));
    all.push_back(is_hidden ? 1 : 0);
  }
  return {{rows, outputs + 1}, std::move(all)};
}

Tensor training_places(std::span<const Spline> splines, const Encoding& encoding,
                       const Examples& rows) {
  const Value places = places_among_knots(splines, input_variable(encoding));
  const Tensor found =
      compute_draws({&places, 1}, {.data = rows.graph_inputs(encoding), .rows = rows.rows()})[0];
  const std::span all = found.values<double>();
  return {{rows.rows(), std::ssize(splines)}, std::vector<float>(all.begin(), all.end())};
}

std::string describe_additions(const Encoding& encoding, bool has_trees) {
  std::vector<std::string> parts;
  if (has_trees) parts.emplace_back("the scores of boosted trees");
  std::vector<std::string> names;
  for (const ColumnEncoding& column : encoding.columns) {
    if (column.arrays.contains(coarse_knots)) names.push_back(in_quotes(column.name));
  }
  if (!names.empty()) parts.push_back(fmt::format("splines of {}", fmt::join(names, ", ")));
  return fmt::format("The network also reads {}.", fmt::join(parts, ", and "));
}

}  // namespace

std::shared_ptr<const BoostedInputs> BoostedInputs::learn(const TrainingSet& set,
                                                          NetworkProblem& plain,
                                                          const FitOptions& options,
                                                          const Console& console) {
  const auto inputs = std::make_shared<BoostedInputs>(TreeScores(set, options, console));
  const TreeScores& scores = inputs->scores_;
  if (scores.outputs() == 0) return nullptr;
  const std::optional<Pilot> pilot = run_pilot(plain, set, 20'000, options, console);
  if (!pilot) return nullptr;
  const Residuals residuals(*pilot, scores.outputs());

  Data& training = inputs->training_;
  // The pilot of a wide table fits its own rows too closely to show what it missed. Trees then get
  // the benefit of the doubt, if they had rows enough to do no harm.
  const Index rows = set.training.rows();
  const bool is_wide = rows >= 1'000 && rows < 50 * set.encoding.column_features();
  if (scores.training() && (is_wide || residuals.go_with(*scores.training())))
    training[scores_input] = partly_hidden(*scores.training(), Key(options.seed).with("hidden"));
  place_knots(plain.encoding, set, scores.gains(), residuals);
  if (const std::vector<Spline> splines = splines_of(plain.encoding); !splines.empty())
    training[places_input] = training_places(splines, plain.encoding, set.training);
  if (training.empty()) return nullptr;
  console.remark(describe_additions(plain.encoding, training.contains(scores_input)));
  return inputs;
}

Value BoostedInputs::hidden(Model& model, const Encoding& encoding, const Value& features,
                            const std::vector<Index>& widths) const {
  std::vector<nn::GatedGroups> groups;
  if (training_.contains(scores_input)) {
    const Index count = scores_.outputs() + 1;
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
  const Value features = input_variable(*contents.encoding);
  Bindings bindings;
  if (training_.contains(scores_input)) {
    const Value scores = scores_.of(features, DrawLines(contents));
    bindings.emplace(scores_input, concatenate({scores, 0 * slice(scores, 0, 1)}));
  }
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
