#include "app/imported/opening.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "app/networks/network.h"
#include "core/fail.h"
#include "core/shape.h"
#include "graph/leaves.h"
#include "onnx/file/data_files.h"
#include "onnx/heads.h"
#include "onnx/initialisers.h"
#include "ops/internal.h"
#include "ops/resample.h"
#include "table/cells.h"

namespace dubito {
namespace {

constexpr Index usual_side = 224;

/// With the channels last, and 0 for a length that is open.
std::optional<Shape> declared_image(const FitCommand& command) {
  const std::vector<NamedInput> inputs = signature_of(command).inputs;
  const Shape& shape = inputs[0].shape;
  if (inputs.size() != 1 || shape.size() != 3) return std::nullopt;
  const bool is_first = onnx::has_channels_first(shape) || (shape[1] == 0 && shape[2] == 0);
  return is_first ? Shape{shape[1], shape[2], shape[0]} : shape;
}

bool has_many_weights(const std::filesystem::path& file) {
  constexpr std::uintmax_t many_bytes = 4'000'000;
  return std::filesystem::file_size(file) > many_bytes ||
         std::ranges::any_of(onnx::data_files(file), [](const auto& data) {
           std::error_code error;
           return std::filesystem::file_size(data, error) > many_bytes && !error;
         });
}

/// An array's own shape, unless it is of pictures that the network takes at another size.
Shape fed_shape(const FitCommand& command, const Encoding& encoding, const Shape& if_open) {
  Shape own = encoding.input_shape();
  std::optional<Shape> wanted =
      encoding.kind == Encoding::Kind::images ? declared_image(command) : std::nullopt;
  if (!wanted) return own;
  const Shape image = onnx::has_channels_first(own) ? Shape{own[1], own[2], own[0]} : own;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if ((*wanted)[axis] == 0) (*wanted)[axis] = axis < if_open.size() ? if_open[axis] : image[axis];
  }
  const bool can_convert = (*wanted)[2] <= 4 && (image[2] == (*wanted)[2] || image[2] == 1) &&
                           std::min({image[0], image[1], (*wanted)[0], (*wanted)[1]}) > 4;
  return can_convert && *wanted != image ? *wanted : own;
}

Index outputs_for(const Encoding& encoding) {
  return encoding.classifies() && !encoding.has_labels() ? std::ssize(encoding.classes)
                                                         : std::ssize(encoding.targets);
}

/// Labels may be the numbers of a few of the outputs. But the first few numbers are hardly meant as
/// some of ImageNet's thousand classes.
bool needs_new_head(const FitCommand& command, const onnx::Network& network,
                    const Encoding& encoding) {
  if (command.import.new_head) return true;
  if (!command.import.classes.empty() || command.options.steps == 0) return false;
  constexpr Index fewest_features = 32;
  const Index outputs = outputs_of(network, encoding);
  const Index wanted = outputs_for(encoding);
  if (outputs == wanted || (outputs == 1 && encoding.classes.size() == 2)) return false;
  const bool gives_features = !network.ends_with_layer && !network.logits;
  if (outputs == 0 || (gives_features && outputs > wanted)) return true;
  if (outputs < fewest_features) return false;
  Index highest = encoding.classifies() && !encoding.has_labels() ? 0 : outputs;
  for (const std::string& name : encoding.classes) {
    const std::optional<double> number = parse_number(name);
    const bool is_output = number && *number >= 0 && *number < static_cast<double>(outputs) &&
                           *number == std::floor(*number);
    highest = std::max(highest, is_output ? static_cast<Index>(*number) : outputs);
  }
  return highest == outputs ||
         (outputs >= 200 && 5 * highest < outputs && !command.import.prior_width);
}

/// One vector for a row. Of tokens, that is the first and the mean of the real ones: a network was
/// trained for one or the other, and its file does not say which.
Value pooled(const Value& features, const Encoding& encoding) {
  const Index width = features.shape().back();
  const Index count = type_of(features).size() / width;
  if (count == 1) return flatten(features);
  const Value lines = reshape(features, {count, width});
  if (features.shape().size() > 2) return mean(lines, 0);
  Value average = mean(lines, 0);
  if (padded_length(encoding.inputs) >= count) {
    const Value packed = variable(onnx::Network::input_name, {encoding.input_shape(), true});
    const Value real = slice(real_tokens(packed, encoding.inputs), 0, count);
    average = sum(where_positive(lines, with_unit_axis(real)), 0) / maximum(sum(real), 1);
  }
  return concatenate({flatten(slice(lines, 0, 1, 0)), average});
}

/// A vision transformer's last tokens are its patches, line by line.
Value as_image(const Value& features, const Shape& image) {
  if (features.shape().size() != 2) return features;
  const Index tokens = features.shape()[0];
  const double tallness = static_cast<double>(image[0]) / static_cast<double>(image[1]);
  const Index across =
      std::max<Index>(static_cast<Index>(std::sqrt(static_cast<double>(tokens) / tallness)), 1);
  const Index down =
      std::clamp<Index>(std::llround(tallness * static_cast<double>(across)), 1, tokens / across);
  return reshape(slice(features, tokens - down * across, down * across, 0),
                 {down, across, features.shape()[1]});
}

Value at_labels_size(const Value& logits, const Shape& labels) {
  return permute(resized_image(logits, labels[0], labels[1], /*is_cubic=*/false), {2, 0, 1});
}

/// Some networks, such as SegFormer, give logits [classes, height, width] for a smaller image.
void enlarge_logits(onnx::Network& network, const Encoding& encoding) {
  const Shape& labels = encoding.label_shape;
  const Value end = network.logits.value_or(network.output);
  if (labels.size() != 2 || end.shape().size() != 3 || outputs_of(network, encoding) > 0 ||
      end.shape()[0] != std::ssize(encoding.classes) ||
      !(network.ends_with_layer || network.logits))
    return;
  network.output = at_labels_size(permute(end, {1, 2, 0}), labels);
  network.logits.reset();
}

void add_head(Imported& imported, const Encoding& encoding) {
  onnx::Network& network = imported.network;
  imported.has_new_head = true;
  Value features = onnx::features_of(network);
  if (features.shape().empty()) features = flatten(features);
  if (!encoding.has_positions())
    return onnx::replace_head(network, pooled(features, encoding), outputs_for(encoding));
  const Shape& labels = encoding.label_shape;
  if (labels.size() == 2 && imported.row.size() == 3) {
    const Shape& row = imported.row;
    features = as_image(features, onnx::has_channels_first(row) ? Shape{row[1], row[2]} : row);
  }
  if (features.shape().size() != labels.size() + 1 ||
      (labels.size() == 1 && features.shape()[0] != labels[0])) {
    fail("y has a class for each of {} positions, but the network's features have shape {}.",
         to_string(labels), to_string(features.shape()));
  }
  onnx::replace_head(network, features, outputs_for(encoding));
  if (labels.size() == 2) network.output = at_labels_size(network.output, labels);
}

/// Under a head that the data called for, or where sampling them all would take hours, only the
/// layers at the end that were never trained, and at least the last.
Index usual_random_layers(const FitCommand& command, const Imported& imported) {
  const bool is_left_to_us = command.method == Method().name() && !command.options.steps;
  if (command.import.adapters > 0 || command.import.new_head) return 1;
  if (!imported.has_new_head && !(imported.is_large() && is_left_to_us)) return every_layer;
  Index count = 0;
  for (const onnx::WeightLayer& layer : std::views::reverse(imported.network.layers)) {
    if (!onnx::looks_untrained(layer)) return std::max<Index>(count, 1);
    ++count;
  }
  return every_layer;
}

}  // namespace

bool Imported::is_large() const {
  return network.row_work > 100'000'000 || network.weight_count() > 2'000'000;
}

bool Imported::suits_any_length() const {
  return freezes_a_part() && random.last_layers == 1 &&
         (network.ends_with_layer || network.logits) &&
         onnx::features_of(network).shape().size() == 1;
}

onnx::Signature signature_of(const FitCommand& command) {
  return onnx::signature_of(*command.network, command.import.output);
}

bool is_photograph(const Shape& image) {
  return image.size() == 3 && image[2] == 3 && std::min(image[0], image[1]) >= 128;
}

std::optional<Shape> network_image_shape(const FitCommand& command) {
  std::optional<Shape> shape = imports_network(command) ? declared_image(command) : std::nullopt;
  if (!shape || std::ranges::count(*shape, 0) == 0) return shape;
  if (command.image_size.empty() && !has_many_weights(*command.network)) return std::nullopt;
  const Shape size =
      command.image_size.empty() ? Shape{usual_side, usual_side} : command.image_size;
  return Shape{size[0], size[1], (*shape)[2] == 0 ? 3 : (*shape)[2]};
}

Index outputs_of(const onnx::Network& network, const Encoding& encoding) {
  const Shape& shape = network.output.shape();
  const Shape& labels = encoding.label_shape;
  if (!encoding.has_positions()) return element_count(shape);
  const bool suits =
      shape == labels || (shape.size() == labels.size() + 1 &&
                          (std::equal(labels.begin(), labels.end(), shape.begin()) ||
                           std::equal(labels.begin(), labels.end(), shape.begin() + 1)));
  return suits ? element_count(shape) / element_count(labels) : 0;
}

Imported open_network(const FitCommand& command, const Encoding& encoding,
                      std::optional<Index> length) {
  const auto at = [&](const Shape& row) {
    return Imported{
        onnx::import_file(*command.network, {row, encoding.inputs, length, command.import.output}),
        row};
  };
  Imported imported = at(fed_shape(command, encoding, command.image_size));
  if (!command.import.new_head) enlarge_logits(imported.network, encoding);
  if (needs_new_head(command, imported.network, encoding)) {
    // A pretrained backbone sees little in a small image.
    const Shape usual = fed_shape(command, encoding, {usual_side, usual_side, 3});
    if (element_count(usual) > element_count(imported.row) && command.image_size.empty() &&
        imported.is_large())
      imported = at(usual);
    add_head(imported, encoding);
  }
  const ImportOptions& options = command.import;
  Index layers =
      options.random_layers ? *options.random_layers : usual_random_layers(command, imported);
  if (layers >= std::ssize(imported.network.layers) && layers > 1) layers = every_layer;
  if (layers == every_layer && options.adapters > 0)
    fail("--adapters is for the layers that are not random, but --random-layers leaves none.");
  imported.random = {.prior_width = options.prior_width.value_or(nn::Import{}.prior_width),
                     .last_layers = layers,
                     .adapter_rank = options.adapters};
  return imported;
}

}  // namespace dubito
