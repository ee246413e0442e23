#include "app/import_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/describe.h"
#include "app/frozen_rows.h"
#include "app/import_check.h"
#include "app/likelihood_choice.h"
#include "core/fail.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "model/fixed_work.h"
#include "nn/layers.h"

namespace dubito {
namespace {

bool frees_last_alone(const FitCommand& command) {
  return command.import.random_layers == RandomLayers::last;
}

/// The network gives the mean. The noise has one scale for each target, which starts at its RMSE.
void add_regression(Model& model, const Value& means, const Encoding& encoding,
                    const std::vector<double>& errors, const std::string& likelihood) {
  constexpr double least_scale = 1e-6;  // float32 cannot place a standardised target more finely.
  if (likelihood != "auto" && likelihood != "normal" && likelihood != "student-t") {
    fail("an imported network gives only a mean, so --likelihood must be normal or student-t.");
  }
  std::vector<double> centres;
  std::vector<double> scales;
  std::vector<double> log_errors;
  for (const TargetEncoding& target : encoding.targets) {
    const double error = errors[scales.size()] / target.scaling.scale;
    if (!std::isfinite(error)) fail("the imported network's answers are not finite.");
    centres.push_back(target.scaling.centre);
    scales.push_back(target.scaling.scale);
    log_errors.push_back(std::log(std::max(error, least_scale)));
  }
  const Shape shape = encoding.target_shape();
  const std::string name = Encoding::target_site;
  const Value location = (means - Value(Tensor(shape, centres))) / Value(Tensor(shape, scales));
  const Tensor start(shape, log_errors);
  const Value log_scale = model.random(name + ".log_scale", Normal(Value(start), 1), shape,
                                       {.spread = 0, .trained = start});
  const Value scale = exp(log_scale) + least_scale;
  model.random(name, likelihood != "student-t"
                         ? Normal(location, scale)
                         : StudentT(nn::degrees_of_freedom(model, name, shape), location, scale));
}

Model model_of(const onnx::Network& network, const FitCommand& command, const TrainingSet& set,
               const ImportCheck& check) {
  const Encoding& encoding = set.encoding;
  const ImportOptions& import = command.import;
  Model model;
  const Value x = model.input(encoding.input_name(), encoding.input_shape());
  const Value end = network.declared(
      model, network_end(network, encoding), network_input(network, x, set, import),
      {.last_layer_only = frees_last_alone(command),
       .prior_width = import.prior_width.value_or(nn::Import{}.prior_width)});
  const Value prediction = prediction_from(end, encoding, import);
  if (encoding.classifies()) {
    model.random(Encoding::target_site, Categorical(prediction));
  } else {
    add_regression(model, prediction, encoding, check.errors, command.likelihood);
  }
  return model;
}

std::string describe_outputs(const onnx::Network& network, const Encoding& encoding,
                             const ImportOptions& import) {
  if (!encoding.classifies()) {
    const bool scaled = !import.target_mean.empty() || !import.target_std.empty();
    return fmt::format("{}, {}", quoted_list(encoding.target_names()),
                       scaled ? "by --target-std and --target-mean" : "unscaled");
  }
  if (type_of(network.output).size() == 1) {
    return fmt::format("the log odds of {} against {}", in_quotes(encoding.classes[1]),
                       in_quotes(encoding.classes[0]));
  }
  return fmt::format("{}, in that order", quoted_list(encoding.classes));
}

/// Runs the frozen layers once on every row, fits what follows them, and puts them back in front.
PosteriorContents fit_last_layer(const Model& model, Index row_work, const Method& method,
                                 const TrainingSet& set, const FitOptions& options,
                                 const Console& console, const Fitter& fitter) {
  Remainder rest = without_fixed_work(model);
  Data data{{Encoding::target_site, training_data(set).at(Encoding::target_site)}};
  const Index rows = set.training.rows();
  for (const auto& [name, value] : rest.inputs) {
    Index tenths = 0;
    const auto tell = [&](Index done) {
      console.throw_if_interrupted();
      if (done == rows || std::exchange(tenths, 10 * done / rows) == tenths) return;
      console.note(fmt::format("Ran the frozen layers on {} of {}.", done, counted(rows, "row")));
    };
    data[name] =
        frozen_rows(value, set.encoding.input_name(), set.training.inputs, row_work, options, tell);
  }
  add_row_inputs(set, rest.model, data);
  PosteriorContents contents = PosteriorContents::of(fitter(rest.model, data, method, options));
  for (auto& [name, value] : contents.outcome->parameters) {
    value = substitute({&value, 1}, rest.inputs)[0];
  }
  return contents;
}

PosteriorContents fit_all_layers(Model model, const Method& method, const TrainingSet& set,
                                 const FitOptions& options, const Fitter& fitter) {
  Data data = training_data(set);
  add_row_inputs(set, model, data);
  return PosteriorContents::of(fitter(model, data, method, options));
}

}  // namespace

PosteriorContents fit_imported(const FitCommand& command, const Method& method,
                               const TrainingSet& set, const FitOptions& options,
                               const Console& console, const Fitter& fitter) {
  if (!command.roles.exposure.empty() || !command.roles.censored.empty()) {
    fail("an imported network gives only a mean, so it takes no --exposure or --censored.");
  }
  check_likelihood(command, set.encoding);
  const std::string name = network_for(command, set.encoding).name();
  const onnx::Network network = onnx::import_file(*command.network, set.encoding.input_shape());
  const ImportCheck check = check_import(network, set, command.import, options, console);
  const std::string scaling = describe_scaling(set, command.import);
  const std::string facts =
      aligned({{"takes", scaling},
               {"gives", describe_outputs(network, set.encoding, command.import)},
               {"as trained", check.score}});
  console.remark(fmt::format(
      "Imported {}, with {} in {}:\n{}", name, counted(network.weight_count(), "weight"),
      counted(std::ssize(network.layers), "layer"), facts.substr(0, facts.size() - 1)));
  for (const std::string& warning : check.warnings) console.warn(warning);

  const Model model = model_of(network, command, set, check);
  const bool last = frees_last_alone(command);
  console.remark(fmt::format("Fitting {}{} to {} by {}.", last ? "the last layer of " : "", name,
                             counted(set.training.rows(), "row"), method.name()));
  PosteriorContents contents =
      last ? fit_last_layer(model, network.row_work, method, set, options, console, fitter)
           : fit_all_layers(model, method, set, options, fitter);
  if (console.hide_progress) console.hide_progress();
  contents.encoding = set.encoding;
  contents.record.network = fmt::format("{} on {}", name, scaling);
  std::ranges::copy(check.warnings, std::back_inserter(contents.health->warnings));
  return contents;
}

}  // namespace dubito
