#include "app/imported/import_reading.h"

#include <algorithm>

#include "app/describe.h"
#include "app/imported/fresh_layers.h"
#include "app/networks/network.h"
#include "app/paths.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "graph/node.h"

namespace dubito {
namespace {

std::string describe_outputs(const onnx::Network& network, const Encoding& encoding,
                             const ImportOptions& import) {
  if (!encoding.classifies()) {
    const bool scaled = !import.target_mean.empty() || !import.target_std.empty();
    return fmt::format("{}, {}", quoted_list(encoding.target_names()),
                       scaled ? "by --target-std and --target-mean" : "unscaled");
  }
  if (encoding.has_labels()) return "the log odds of " + quoted_list(encoding.target_names());
  if (type_of(network.output).size() == 1) {
    return fmt::format("the log odds of {} against {}", in_quotes(encoding.classes[1]),
                       in_quotes(encoding.classes[0]));
  }
  return fmt::format("{}, in that order",
                     quoted_list(import.classes.empty() ? encoding.classes : import.classes));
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

void standardise_targets(const Encoding& encoding, ImportOptions& import) {
  if (encoding.classifies() || !import.target_mean.empty() || !import.target_std.empty()) return;
  for (const TargetEncoding& target : encoding.targets) {
    import.target_mean.push_back(target.scaling.centre);
    import.target_std.push_back(target.scaling.scale);
  }
}

/// Where no layer was trained there is no scaling to match, so the data is standardised.
void standardise(const onnx::Network& network, const Encoding& encoding, ImportOptions& import) {
  if (network.starts_with_layer && !network.takes_integers && !import.input_scaling &&
      encoding.kind != Encoding::Kind::arrays && import.input_mean.empty() &&
      import.input_std.empty()) {
    import.input_scaling = InputScaling::standard;
  }
  if (network.ends_with_layer) standardise_targets(encoding, import);
}

/// ImageNet's is the best guess for a large network of colour pictures that does not scale them.
bool expects_photographs(const Imported& imported, const TrainingSet& set,
                         const ImportOptions& import) {
  const Shape& row = imported.row;
  return imported.is_large() && imported.network.starts_with_layer && row.size() == 3 &&
         is_photograph(onnx::has_channels_first(row) ? Shape{row[1], row[2], row[0]} : row) &&
         input_scaling_for(import, set) == InputScaling::unit && import.input_mean.empty() &&
         import.input_std.empty();
}

void describe_import(const Imported& imported, const FitCommand& command, const TrainingSet& set,
                     const ImportReading& reading, const Console& console) {
  const onnx::Network& network = imported.network;
  std::vector<std::vector<std::string>> facts{
      {"takes", describe_scaling(set, command.import)},
      {"gives", describe_outputs(network, set.encoding, command.import)}};
  if (imported.row != set.encoding.input_shape())
    facts[0][1] += ", resized to " + describe_image(imported.row);
  if (!reading.check.score.empty()) facts.push_back({"as trained", reading.check.score});
  std::string text = aligned(facts);
  text.pop_back();
  console.remark(fmt::format("Imported {}, with {} in {}:\n{}",
                             network_for(command, set.encoding).name(),
                             counted(network.weight_count(), "weight"),
                             counted(std::ssize(network.layers), "layer"), text));
  for (const std::string& warning : reading.check.warnings) console.warn(warning);
  if (network.had_training_mode)
    console.warn(
        "the network was exported in training mode, but its batch normalisation uses the running "
        "statistics.");
  const Index random = imported.random.last_layers;
  const Index fresh = random > 0 ? std::min(reading.fresh_layers, random) : reading.fresh_layers;
  if (imported.has_new_head && fresh == 1) {
    console.remark(fmt::format("A new last layer is learnt on {}.",
                               counted(network.layers.back().fan_in(), "feature")));
  } else if (fresh > 0) {
    console.remark(fmt::format("{} not trained for this task, and so {} learnt anew.",
                               fresh == 1 ? "Its last layer was"
                               : fresh == std::ssize(network.layers)
                                   ? "Its layers were"
                                   : fmt::format("Its last {} layers were", fresh),
                               fresh == 1 ? "is" : "are"));
  }
}

}  // namespace

ImportReading settle_reading(Imported& imported, FitCommand& command, const TrainingSet& set,
                             const FitOptions& options, const Console& console) {
  onnx::Network& network = imported.network;
  const ImportOptions given = command.import;
  choose_input_scaling(network, command);
  if (!given.input_scaling && expects_photographs(imported, set, command.import))
    command.import = with_photograph_scaling(command.import);

  ImportReading reading{
      {.score = "", .warnings = {}, .errors = std::vector<double>(set.encoding.targets.size(), 1)}};
  ImportCheck& check = reading.check;
  const auto check_again = [&] {
    check = check_import(imported, set, command.import, options, console);
  };
  if (!imported.has_new_head && !set.encoding.has_many_classes()) check_again();
  if (check.gives_probabilities) {
    network.logits = logits_from(network.output);
    check_again();
  }
  // With no steps, or a width about them, the file's weights are what the user asks for.
  const bool keeps_weights = options.steps == 0 || given.prior_width;
  const Index fresh = reading.fresh_layers =
      keeps_weights ? Index{imported.has_new_head} : mark_fresh_layers(network, check);
  if (fresh == 0 && check.better_reading && reading_flags(given).empty()) {
    command.import = *check.better_reading;
    console.remark(fmt::format("The network has {}, and does far better with {}, so it is read so.",
                               check.score, reading_flags(command.import)));
    check_again();
  }
  if (fresh == std::ssize(network.layers)) {
    ImportOptions import = given;
    standardise(network, set.encoding, import);
    if (!import.input_scaling) import.input_scaling = command.import.input_scaling;
    command.import = import;
  } else if (imported.has_new_head) {
    standardise_targets(set.encoding, command.import);
  }
  for (std::size_t k = 0; k < check.errors.size() && fresh > 0; ++k)
    check.errors[k] = set.encoding.targets[k].scaling.scale;
  describe_import(imported, command, set, reading, console);
  return reading;
}

}  // namespace dubito
