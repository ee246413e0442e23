#include "app/imported/import_encoding.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "encoding/names.h"
#include "graph/node.h"
#include "graph/op.h"
#include "ops/internal.h"
#include "ops/resample.h"

namespace dubito {
namespace {

bool has_all(const std::vector<std::string>& classes, const std::vector<std::string>& seen) {
  const NameIndex index(classes);
  return std::ranges::all_of(seen, [&](const auto& name) { return index.find(name).has_value(); });
}

std::vector<std::string> named_classes(const std::vector<std::string>& seen,
                                       const std::vector<std::string>& named, Index count) {
  if (std::ssize(named) != count) {
    fail("--classes names {}, but the network has {}.", named.size(), counted(count, "class"));
  }
  const NameIndex index(named);
  for (Index i = 0; i < count; ++i) {
    if (named[i].empty() || !is_utf8(named[i]))
      fail("--classes has {}, which is no name.", in_quotes(named[i]));
    if (index.find(named[i]) != i) fail("--classes names {} twice.", in_quotes(named[i]));
  }
  for (const std::string& name : seen) {
    if (!index.find(name))
      fail("the data has the class {}, which --classes lacks.", in_quotes(name));
  }
  return named;
}

/// Labels that could be the outputs' own numbers are those, even if the data lacks some.
std::vector<std::string> usual_classes(const std::vector<std::string>& seen, Index count) {
  if (std::ssize(seen) == count) return seen;
  std::vector<std::string> numbers;
  for (Index i = 0; i < count; ++i) numbers.push_back(std::to_string(i));
  if (has_all(numbers, seen)) return numbers;
  fail("the network has {}, but the data has {}: {}. {}", counted(count, "class"), seen.size(),
       quoted_list(seen),
       std::ssize(seen) < count
           ? "Name the class of each output with --classes, or pass --new-head."
           : "Check the target, or pass --task regression or --new-head.");
}

/// A list of the options, as one number or in `shape`.
Value listed(const char* flag, const std::vector<double>& list, double usual, const Shape& shape,
             std::string_view noun) {
  if (list.size() <= 1) return list.empty() ? usual : list[0];
  if (std::ssize(list) != element_count(shape)) {
    fail("{} has {} numbers, but the data has {}.", flag, list.size(),
         counted(element_count(shape), noun));
  }
  return Value(Tensor(shape, list));
}

/// The graph's input `x`, by the moments of each of its columns or channels.
Value standardised(const Value& x, const TrainingSet& set, const Shape& channels) {
  const Index run = channels.size() == 1 ? 1 : type_of(x).size() / channels[0];
  const Moments moments = moments_of(set.training.inputs, channels[0], run);
  return (x - Value(Tensor(channels, moments.means))) / Value(Tensor(channels, moments.deviations));
}

bool is_cube(const Shape& image) { return image[0] == image[1] && image[1] == image[2]; }

/// Where the shape leaves it open, as for ten spectral bands or a signal, the first filters tell.
bool reads_channels_first(const onnx::Network& network, const Shape& image) {
  const Shape& filters = network.layers.front().weights.shape();
  return is_cube(image) || onnx::has_channels_first(image) ||
         (filters.size() == 4 && filters[2] == image[0] && filters[2] != image[2]);
}

std::string describe_list(const std::vector<double>& list) {
  constexpr std::size_t most = 4;
  if (list.size() == 1) return fmt::format("{:g}", list[0]);
  return fmt::format("[{:g}{}]",
                     fmt::join(std::span(list).first(std::min(list.size(), most)), ", "),
                     list.size() > most ? ", ..." : "");
}

/// Whether the last layer's outputs were moved off the last axis.
bool is_transposed(const Value& end) {
  const Node* node = &Node::of(end);
  while (node->op->view != nullptr) node = &Node::of(node->inputs[0]);
  return node->op->name == "permute" || node->op->name == "transpose";
}

}  // namespace

void suit_import(Encoding& encoding, const FitCommand& command) {
  const ImportOptions& options = command.import;
  if (encoding.kind == Encoding::Kind::arrays &&
      (options.input_scaling.value_or(InputScaling::none) != InputScaling::none ||
       !options.input_mean.empty() || !options.input_std.empty()))
    fail("arrays that go in by name are not scaled. Scale them first, or call the only one x.");
  if (encoding.kind == Encoding::Kind::sequences) {
    fail("an imported network takes rows of one length. Remove the array \"length\".");
  }
  // A missing number is still filled in, but the network has no input that says so.
  std::vector<std::string> names;
  for (ColumnEncoding& column : encoding.columns) {
    column.missing_indicator = false;
    if (column.kind == ColumnEncoding::Kind::number) column.kind = ColumnEncoding::Kind::raw;
    names.push_back(column.name);
  }
  Index outputs = 0;
  try {
    const Imported imported =
        open_network(command, encoding,
                     encoding.has_positions()
                         ? std::nullopt
                         : std::optional(std::min<Index>(padded_length(encoding.inputs), 16)));
    if (imported.has_new_head) return;
    outputs = outputs_of(imported.network, encoding);
  } catch (const InputError& error) {
    const Index declared = element_count(signature_of(command).inputs[0].shape);
    if (names.empty() || declared == encoding.input_shape()[0]) throw;
    fail("{} The inputs are the columns {}, with one for each category of a text column.",
         error.what(), quoted_list(names));
  }

  if (encoding.has_labels() && outputs != std::ssize(encoding.targets)) {
    fail("the network has {}, but there are {}. Pass --new-head to learn them on its features.",
         counted(outputs, "output"), counted(std::ssize(encoding.targets), "label"));
  } else if (encoding.has_many_classes() && (outputs == 0 || !options.classes.empty())) {
    fail("the network's outputs must be in the order of y's numbers, and have its shape {}.",
         to_string(encoding.label_shape));
  } else if (encoding.classifies()) {
    if (!options.target_mean.empty() || !options.target_std.empty()) {
      fail("--target-mean and --target-std are for regression, but the task is classification.");
    }
    const Index count = std::max<Index>(outputs, 2);
    encoding.classes = options.classes.empty()
                           ? usual_classes(encoding.classes, count)
                           : named_classes(encoding.classes, options.classes, count);
  } else if (!options.classes.empty()) {
    fail(
        "--classes is for classification, but the task is regression. Pass --task classification.");
  } else if (outputs != std::ssize(encoding.targets)) {
    fail("the network has {}, but the task is a regression of {}.{}", counted(outputs, "output"),
         counted(std::ssize(encoding.targets), "target"),
         encoding.targets.size() == 1 ? " If the target holds classes, pass --task classification."
                                      : "");
  }
}

ImportOptions with_photograph_scaling(ImportOptions options) {
  options.input_mean = {0.485, 0.456, 0.406};
  options.input_std = {0.229, 0.224, 0.225};
  return options;
}

InputScaling input_scaling_for(const ImportOptions& options, const TrainingSet& set) {
  const bool has_bytes = set.encoding.kind == Encoding::Kind::images &&
                         set.training.inputs.type() == ElementType::uint8;
  return options.input_scaling.value_or(has_bytes ? InputScaling::unit : InputScaling::none);
}

Moments moments_of(const Tensor& numbers, Index channels, Index run) {
  Moments moments{std::vector<double>(channels), std::vector<double>(channels)};
  auto& [means, deviations] = moments;
  const Index size = numbers.size();
  for (Index i = 0; i < size; ++i) {
    const Index k = i / run % channels;
    const double shifted = numbers[i] - numbers[k * run];  // So a constant's square is exactly 0.
    means[k] += shifted;
    deviations[k] += shifted * shifted;
  }
  const double share = static_cast<double>(channels) / static_cast<double>(size);
  for (Index k = 0; k < channels; ++k) {
    const double variance = deviations[k] * share - std::pow(means[k] * share, 2);
    deviations[k] = variance > 0 ? std::sqrt(variance) : 1;
    means[k] = means[k] * share + numbers[k * run];
  }
  return moments;
}

Value network_input(const Imported& imported, const Value& encoded, const TrainingSet& set,
                    const ImportOptions& options) {
  const Shape& shape = encoded.shape();
  const bool is_image = set.encoding.kind == Encoding::Kind::images;
  const bool is_resized = imported.row != shape;
  const bool channels_first =
      is_image && (is_resized ? onnx::has_channels_first(shape)
                              : reads_channels_first(imported.network, shape));
  const Shape channels = channels_first ? Shape{shape.front(), 1, 1} : Shape{shape.back()};
  const InputScaling scaling = input_scaling_for(options, set);

  Value x = encoded;
  if (scaling == InputScaling::unit) x = x / 255;
  if (scaling == InputScaling::standard) x = standardised(x, set, channels);
  if (is_resized && channels_first) x = permute(x, {1, 2, 0});
  const Shape listed_shape = is_resized ? Shape{imported.row[2]} : channels;
  const char* const noun = is_image ? "channel" : "input";
  x = (x - listed("--input-mean", options.input_mean, 0, listed_shape, noun)) /
      listed("--input-std", options.input_std, 1, listed_shape, noun);
  if (is_resized)
    return broadcast_to(resized_image(x, imported.row[0], imported.row[1], /*is_cubic=*/true),
                        imported.row);
  if (!is_image || !is_cube(shape)) return x;
  // The importer takes a cube to have its channels last, but this one has the network's own order.
  return reshape(transpose(reshape(x, {shape[0], shape[1] * shape[2]})), shape);
}

Value network_end(const onnx::Network& network, const Encoding& encoding) {
  if (encoding.has_labels() && network.logits && network.ends_with_softmax) {
    const Value log_p = log_softmax(flatten(*network.logits));
    return log_p - log(1e-7 - expm1(log_p));
  }
  return encoding.classifies() ? network.logits.value_or(network.output) : network.output;
}

Value prediction_from(const Value& end, const Encoding& encoding, const ImportOptions& options) {
  if (encoding.has_labels()) return flatten(end);
  if (const Shape& labels = encoding.label_shape; encoding.has_positions()) {
    const Index outputs = type_of(end).size() / element_count(labels);
    if (outputs == 1) return with_unit_axis(reshape(end, labels)) * counting_numbers(2);
    const bool is_last = labels.size() == 1 ? end.shape()[0] == labels[0] &&
                                                  (outputs != labels[0] || !is_transposed(end))
                                            : without_first_axis(end.shape()) != labels;
    return is_last ? end
                   : reshape(transpose(reshape(end, {outputs, element_count(labels)})),
                             concatenated(labels, Shape{outputs}));
  }
  if (encoding.classifies()) {
    // A single output is the log odds of the second class.
    Value logits = type_of(end).size() == 1 ? flatten(end) * counting_numbers(2) : flatten(end);
    if (options.classes.empty() || options.classes == encoding.classes) return logits;
    const Index count = std::ssize(encoding.classes);
    const NameIndex index(encoding.classes);
    std::vector<double> permutation(count * count);
    for (Index k = 0; k < count; ++k)
      permutation[k * count + index.find(options.classes[k]).value_or(k)] = 1;
    return matmul(logits, Value(Tensor({count, count}, std::move(permutation))));
  }
  const Shape shape = encoding.target_shape();
  return reshape(end, shape) * listed("--target-std", options.target_std, 1, shape, "target") +
         listed("--target-mean", options.target_mean, 0, shape, "target");
}

std::string describe_scaling(const TrainingSet& set, const ImportOptions& options) {
  const InputScaling scaling = input_scaling_for(options, set);
  std::string text = set.encoding.kind == Encoding::Kind::images ? "pixels" : "inputs";
  if (scaling == InputScaling::unit) text += " / 255";
  if (scaling == InputScaling::standard) text = "standardised " + text;
  if (!options.input_mean.empty()) {
    text = fmt::format("({} - {})", text, describe_list(options.input_mean));
  }
  if (!options.input_std.empty()) text += " / " + describe_list(options.input_std);
  return text.find(' ') == std::string::npos ? "unscaled " + text : text;
}

}  // namespace dubito
