#include "app/networks/import_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "app/describe.h"
#include "app/networks/fresh_layers.h"
#include "app/networks/frozen_rows.h"
#include "app/networks/import_check.h"
#include "app/networks/likelihood_choice.h"
#include "app/paths.h"
#include "core/fail.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "inference/methods/methods.h"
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
               const ImportCheck& check, bool last_layer_only) {
  const Encoding& encoding = set.encoding;
  const ImportOptions& import = command.import;
  Model model;
  const Value x = model.input(encoding.input_name(), encoding.input_shape());
  const Value end = network.declared(
      model, network_end(network, encoding), network_input(network, x, set, import),
      {.last_layer_only = last_layer_only,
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
  return fmt::format("{}, in that order",
                     quoted_list(import.classes.empty() ? encoding.classes : import.classes));
}

/// The targets, and what the frozen layers make of every row.
Data frozen_data(const Model& model, Index row_work, const TrainingSet& set,
                 const FitOptions& options, const Console& console) {
  const RemainingModel rest = without_fixed_work(model);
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
  return data;
}

/// Of the last layer's input, which is the widest of the frozen layers' results.
double feature_size(const Data& frozen) {
  Tensor features({0}, std::vector<float>());
  for (const auto& [name, tensor] : frozen) {
    if (name != Encoding::target_site && tensor.size() > features.size()) features = tensor;
  }
  double sum = 0;
  for (Index i = 0, size = features.size(); i < size; ++i) sum += features[i] * features[i];
  if (!std::isfinite(sum)) fail("the imported network's features are not finite.");
  return sum > 0 ? std::sqrt(sum / static_cast<double>(features.size())) : 1;
}

/// Gives a fresh last layer the prior under which it best predicts from the frozen features.
/// With more weights than rows a posterior is underconfident at any prior, so where that layer
/// alone is random a sampler may come back colder.
Method tune_head(onnx::Network& network, const Method& method, const FitCommand& command,
                 const TrainingSet& set, const ImportCheck& check, Data frozen,
                 const FitOptions& options, const Console& console) {
  const onnx::FreshPrior usual =
      head_prior(network, feature_size(frozen), set.encoding, command.import);
  onnx::FreshPrior& prior = network.layers.back().fresh_prior.emplace(usual);
  const auto model_at = [&](double factor) {
    prior.weight_scale = factor * usual.weight_scale;
    Model model = without_fixed_work(model_of(network, command, set, check, true)).model;
    Data unused;
    add_row_inputs(set, model, unused);
    return model;
  };
  Model unused;
  add_row_inputs(set, unused, frozen);
  constexpr double cold = 0.1;
  const std::string key = "temperature";
  std::map<std::string, double> settings = method.options();
  std::vector<double> temperatures{settings.contains(key) ? settings.at(key) : 1};
  if (settings.contains(key) && !command.method_options.contains(key) &&
      frees_last_alone(command) && set.encoding.classifies()) {
    temperatures.push_back(cold);
  }
  // A sampler stands in for the other methods, but linearised predictions need a prior of their
  // own.
  std::vector<Method> trials;
  trials.reserve(temperatures.size());
  for (const double temperature : temperatures)
    trials.emplace_back(RecastAdaptive{.temperature = temperature});
  if (method_traits(method.name()).linearises) trials = {method};
  const auto [factor, best] =
      cross_validate_head(model_at, frozen, set.groups, trials, options, console);
  const double temperature = temperatures[best];
  prior.weight_scale = factor * usual.weight_scale;
  const bool is_colder = temperature != temperatures.front();
  console.remark(fmt::format(
      "  Cross-validation gives its weights the prior Normal(0, {:.3g}){}.", prior.weight_scale,
      is_colder ? fmt::format(", and the temperature {}", temperature) : ""));
  if (!is_colder) return method;
  settings[key] = temperature;
  return Method(method.name(), settings, method.choices());
}

/// Fits what follows the frozen layers, and puts them back in front.
PosteriorContents fit_last_layer(const Model& model, Data data, const Method& method,
                                 const TrainingSet& set, const FitOptions& options,
                                 const Fitter& fitter) {
  RemainingModel rest = without_fixed_work(model);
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

/// A network that takes integers scales them itself. Pictures run to 255 whatever their depth.
void choose_input_scaling(const onnx::Network& network, FitCommand& command) {
  std::optional<InputScaling>& scaling = command.import.input_scaling;
  if (scaling) return;
  if (network.takes_integers) {
    scaling = InputScaling::none;
  } else if (!command.data.cells && is_pictures(command.data)) {
    scaling = InputScaling::unit;
  }
}

/// The logits of which the network's output is the softmax, or a single output the sigmoid.
Value logits_from(const Value& probabilities) {
  const auto safe_log = [](const Value& p) { return log(maximum(p, 1e-30)); };
  if (type_of(probabilities).size() > 1) return safe_log(probabilities);
  return safe_log(probabilities) - safe_log(1 - probabilities);
}

/// Where no layer was trained there is no scaling to match, so the data is standardised.
void standardise(const onnx::Network& network, const Encoding& encoding, ImportOptions& import) {
  if (network.starts_with_layer && !network.takes_integers && !import.input_scaling &&
      import.input_mean.empty() && import.input_std.empty()) {
    import.input_scaling = InputScaling::standard;
  }
  if (encoding.classifies() || !network.ends_with_layer || !import.target_mean.empty() ||
      !import.target_std.empty())
    return;
  for (const TargetEncoding& target : encoding.targets) {
    import.target_mean.push_back(target.scaling.centre);
    import.target_std.push_back(target.scaling.scale);
  }
}

}  // namespace

PosteriorContents fit_imported(const FitCommand& given, const Method& method,
                               const TrainingSet& set, FitOptions options, const Console& console,
                               const Fitter& fitter) {
  FitCommand command = given;
  if (!command.roles.exposure.empty() || !command.roles.censored.empty()) {
    fail("an imported network gives only a mean, so it takes no --exposure or --censored.");
  }
  check_likelihood(command, set.encoding);
  const std::string name = network_for(command, set.encoding).name();
  onnx::Network network = onnx::import_file(*command.network, set.encoding.input_shape());
  choose_input_scaling(network, command);
  ImportCheck check = check_import(network, set, command.import, options, console);

  if (check.gives_probabilities) {
    network.logits = logits_from(network.output);
    check = check_import(network, set, command.import, options, console);
  }

  // With no steps, or a width about them, the file's weights are what the user asks for.
  const bool keeps_weights = options.steps == 0 || command.import.prior_width;
  const Index fresh = keeps_weights ? 0 : mark_fresh_layers(network, check);
  if (fresh == 0 && check.better_reading && reading_flags(given.import).empty()) {
    command.import = *check.better_reading;
    console.remark(fmt::format("The network has {}, and does far better with {}, so it is read so.",
                               check.score, reading_flags(command.import)));
    check = check_import(network, set, command.import, options, console);
  }
  const bool last = frees_last_alone(command);
  const bool is_all_fresh = fresh == std::ssize(network.layers);
  if (is_all_fresh) {
    ImportOptions import = given.import;
    standardise(network, set.encoding, import);
    if (!import.input_scaling) import.input_scaling = command.import.input_scaling;
    command.import = import;
  }
  if (fresh > 0) {
    for (std::size_t k = 0; k < check.errors.size(); ++k)
      check.errors[k] = set.encoding.targets[k].scaling.scale;
    // Around trained weights laplace takes no steps, but these have their mode yet to find.
    constexpr Index steps_to_mode = 12'000;
    if (method_traits(method.name()).linearises)
      options.steps = options.steps.value_or(steps_to_mode);
  }
  const std::string scaling = describe_scaling(set, command.import);
  const std::string facts =
      aligned({{"takes", scaling},
               {"gives", describe_outputs(network, set.encoding, command.import)},
               {"as trained", check.score}});
  console.remark(fmt::format(
      "Imported {}, with {} in {}:\n{}", name, counted(network.weight_count(), "weight"),
      counted(std::ssize(network.layers), "layer"), facts.substr(0, facts.size() - 1)));
  for (const std::string& warning : check.warnings) console.warn(warning);

  if (fresh > 0) {
    console.remark(fmt::format("{} not trained for this task, and so {} learnt anew.",
                               fresh == 1 || last ? "Its last layer was"
                               : is_all_fresh     ? "Its layers were"
                                                  : fmt::format("Its last {} layers were", fresh),
                               fresh == 1 || last ? "is" : "are"));
  }

  const bool has_new_head = fresh == 1 || (fresh > 1 && last);
  Data frozen;
  if (last || has_new_head) {
    frozen = frozen_data(model_of(network, command, set, check, true), network.row_work, set,
                         options, console);
  }
  const Method tuned =
      has_new_head ? tune_head(network, method, command, set, check, frozen, options, console)
                   : method;
  const Model model = model_of(network, command, set, check, last);
  console.remark(fmt::format("Fitting {}{} to {} by {}.", last ? "the last layer of " : "", name,
                             counted(set.training.rows(), "row"), method.name()));
  PosteriorContents contents =
      last ? fit_last_layer(model, std::move(frozen), tuned, set, options, fitter)
           : fit_all_layers(model, tuned, set, options, fitter);
  if (console.hide_progress) console.hide_progress();
  contents.latents = network.as_in_source(std::move(contents.latents));
  contents.encoding = set.encoding;
  contents.record.network = fmt::format("{} on {}", name, scaling);
  std::ranges::copy(check.warnings, std::back_inserter(contents.health->warnings));
  return contents;
}

}  // namespace dubito
