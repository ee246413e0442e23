#include "app/networks/network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "app/boosted/boosted.h"
#include "app/networks/import_encoding.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "nn/heads.h"
#include "onnx/network.h"
#include "posterior/fitting_family.h"

namespace dubito {
namespace {

/// In the order of Network::Kind. A layer list goes by the names of its layers.
std::vector<std::string> kind_names() { return {"boosted", "gated", "mlp", "lenet5", "resnet"}; }

std::vector<Index> parse_widths(std::string_view list, const std::string& text) {
  constexpr Index widest = 100'000;
  constexpr std::size_t deepest = 100;
  std::vector<Index> widths;
  for (const std::string& digits : split(list, ',')) {
    const char* const end = digits.data() + digits.size();
    Index width = 0;
    if (std::from_chars(digits.data(), end, width).ptr != end || width < 1 || width > widest ||
        widths.size() == deepest) {
      fail("--net is {}, but needs up to {} layer widths from 1 to {}, as in {}:50,50.",
           in_quotes(text), deepest, widest, text.substr(0, text.find(':')));
    }
    widths.push_back(width);
  }
  return widths;
}

Value slide(Model& model, const std::string& name, const Layer& layer, const Value& image) {
  const Shape& shape = image.shape();
  if (shape.size() != 3) fail("it takes images, as [height, width, channels].");
  const auto window = layer.window.value_or(std::array{shape[0], shape[1]});
  const auto& [stride, padding] = layer.sliding;
  if (window[0] > shape[0] + 2 * padding[0] || window[1] > shape[1] + 2 * padding[1]) {
    fail("its {} x {} window does not fit. Pad it, or pool less before it.", window[0], window[1]);
  }
  if (layer.kind == Layer::Kind::pool) return max_pool(image, window, layer.sliding);
  if (layer.kind == Layer::Kind::avgpool) return average_pool(image, window, layer.sliding);
  return nn::conv(model, name, image,
                  {.filters = layer.width,
                   .kernel = window[0],
                   .stride = stride[0],
                   .padding = padding[0],
                   .kernel_across = window[1],
                   .stride_across = stride[1],
                   .padding_across = padding[1]});
}

Value recur(Model& model, const std::string& name, const Layer& layer, const Value& x,
            const std::optional<Value>& length) {
  const Shape& shape = x.shape();
  if (shape.size() < 2) fail("it takes sequences, or images to read row by row.");
  const Value steps = shape.size() == 3 ? reshape(x, {shape[0], shape[1] * shape[2]}) : x;
  const auto recurrent = layer.kind == Layer::Kind::lstm ? nn::lstm : nn::gru;
  return recurrent(model, name, steps, {.units = layer.width}, length);
}

Value apply_layer(Model& model, const std::string& name, const Layer& layer, const Value& x,
                  const std::optional<Value>& length) {
  if (layer.is_recurrent()) return recur(model, name, layer, x, length);
  if (layer.kind == Layer::Kind::norm) return nn::layer_norm(x);
  if (layer.kind == Layer::Kind::res) return nn::residual(model, name, x, layer.width);
  const Value y = layer.kind == Layer::Kind::dense
                      ? nn::dense(model, name, flatten(x), {.units = layer.width})
                      : slide(model, name, layer, x);
  return layer.activation != nullptr ? layer.activation(y) : y;
}

/// A layer's sites are named after its kind and its position in the list, as conv1 and dense3.
Value listed_layers(Model& model, Value x, const std::vector<Layer>& layers,
                    const std::optional<Value>& length) {
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const std::string kind = layer_kind_names()[static_cast<std::size_t>(layers[i].kind)];
    try {
      x = apply_layer(model, kind + std::to_string(i + 1), layers[i], x, length);
    } catch (const InputError& error) {
      fail("--net, layer {}, {}, is given the shape {}: {}", i + 1, in_quotes(layers[i].text),
           to_string(x.shape()), error.what());
    }
  }
  return x;
}

Value hidden_layers(Model& model, const Encoding& encoding, const Value& input,
                    const Network& network, const std::optional<Value>& length) {
  if (network.kind == Network::Kind::layers) {
    return listed_layers(model, input, network.layers, length);
  }
  if (network.boosted) return network.boosted->hidden(model, encoding, input, network.widths);
  if (network.kind <= Network::Kind::gated) return nn::gated(model, input, network.widths);
  if (network.kind == Network::Kind::mlp) return nn::mlp(model, input, network.widths);
  const Shape& shape = input.shape();
  if (network.kind == Network::Kind::resnet) {
    if (shape.size() == 3) return nn::resnet(model, input);
    fail("resnet needs images. Pass --net gated:50,50 or mlp:50,50, or for sequences lstm:64.");
  }
  if (shape.size() != 3 || std::min(shape[0], shape[1]) < 12) {
    fail(
        "lenet5 needs images of at least 12 x 12 pixels. Pass --net gated:50,50 or mlp:50,50, or "
        "for sequences lstm:64.");
  }
  return nn::lenet5(model, input);
}

}  // namespace

Network Network::parse(const std::string& text) {
  if (lower_case(text).ends_with(".onnx")) return {.kind = Kind::imported, .file = text};
  std::vector<std::string> names = kind_names();
  for (const std::string& layer : layer_kind_names()) names.push_back(layer);
  const std::size_t colon = std::min(text.find_first_of(":,"), text.size());
  const std::string name = text.substr(0, colon);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail(
        "--net is {}, but must be boosted:W,..., gated:W,..., mlp:W,..., resnet, lenet5, lstm:N, "
        "gru:N, FILE.onnx or a list of layers such as conv:32:3,pool:2,dense:128.{}",
        in_quotes(text), suggestion(name, names));
  }
  const auto kind = std::min(static_cast<Kind>(found - names.begin()), Kind::layers);
  if (kind == Kind::layers) return {.kind = kind, .layers = parse_layers(text)};
  if (kind < Kind::lenet5) {
    return {kind, parse_widths(text.substr(std::min(colon + 1, text.size())), text)};
  }
  if (name != text) fail("--net is {}, but {} takes no layer widths.", in_quotes(text), name);
  return {kind};
}

Network Network::default_for(Encoding::Kind data) {
  if (data == Encoding::Kind::sequences) return parse("lstm:64");
  return parse(data == Encoding::Kind::images ? "resnet" : "boosted:50,50");
}

std::string Network::name() const {
  if (kind == Kind::imported) return printable(file.filename().string());
  if (kind != Kind::layers) {
    return fmt::format("{}{}{}", kind_names()[static_cast<std::size_t>(kind)],
                       widths.empty() ? "" : ":", fmt::join(widths, ","));
  }
  std::string text;
  for (const Layer& layer : layers) text += (text.empty() ? "" : ",") + layer.text;
  return text;
}

Network network_for(const FitCommand& command, const Encoding& encoding) {
  Network network =
      command.network ? Network::parse(*command.network) : Network::default_for(encoding.kind);
  if (network.kind == Network::Kind::boosted && encoding.kind != Encoding::Kind::table)
    fail("--net boosted is for tables. Pass --net gated:50,50, or leave it to the default.");
  network.augmentations = command.augmentations.value_or(network.augmentations);
  if (network.augmentations.empty()) return network;
  if (encoding.kind != Encoding::Kind::images || network.kind == Network::Kind::imported)
    fail("--augment is for a stock network on images. Remove it.");
  return network;
}

bool imports_network(const FitCommand& command) {
  return command.network && Network::parse(*command.network).kind == Network::Kind::imported;
}

ElementType element_type_for(const FitCommand& command) {
  const bool is_wide = command.options.precision == Precision::float64 ||
                       (imports_network(command) && onnx::computes_in_double(*command.network));
  return is_wide ? ElementType::float64 : ElementType::float32;
}

void check_network(const FitCommand& command) {
  if (imports_network(command)) {
    check_import_options(command.import);
    onnx::declared_rows(*command.network);
  } else if (const auto flags = given_flags(command.import); !flags.empty()) {
    fail("{} is for an imported network. Pass --net FILE.onnx, or remove it.", flags.front().first);
  }
}

std::optional<Shape> network_image_shape(const FitCommand& command) {
  if (!imports_network(command)) return std::nullopt;
  const Shape shape = onnx::declared_rows(*command.network).value_or(Shape());
  if (shape.size() != 3) return std::nullopt;
  return onnx::has_channels_first(shape) ? Shape{shape[1], shape[2], shape[0]} : shape;
}

void suit_network(Encoding& encoding, const FitCommand& command) {
  check_network(command);
  if (imports_network(command)) suit_import(encoding, *command.network, command.import);
}

Model build_model(const Encoding& encoding, const Network& network,
                  const LikelihoodSpec* likelihood, bool has_censored) {
  Model model;
  Value input = model.input(encoding.input_name(), encoding.input_shape());
  if (encoding.kind == Encoding::Kind::images) {
    input = (input - encoding.pixel_scaling.centre) * (1 / encoding.pixel_scaling.scale);
    input = augmented(input, network.augmentations);
  }
  std::optional<Value> length;
  if (encoding.kind == Encoding::Kind::sequences) length = model.input(Encoding::length_input);

  nn::HeadOptions head{.targets = encoding.targets};
  const Index classes = std::ssize(encoding.classes);
  if (encoding.kind == Encoding::Kind::table && encoding.column_features() < input.shape()[0]) {
    const Index columns = encoding.column_features();
    const auto feature = [&](Index position) { return reshape(slice(input, position, 1), {}); };
    if (encoding.has_exposure()) head.log_exposure = feature(columns);
    if (!encoding.units.keys.empty()) {
      head.effect =
          nn::unit_effect(model, feature(input.shape()[0] - 1), std::ssize(encoding.units.keys),
                          classes > 0 ? Shape{classes} : encoding.target_shape());
    }
    // With an exposure alone there is only a rate to learn.
    input = columns > 0 ? slice(input, 0, columns) : 0 * slice(input, 0, 1);
  }

  const Value features = hidden_layers(model, encoding, input, network, length);
  if (likelihood == nullptr) {
    nn::class_head(model, Encoding::target_site, features, classes, head.effect);
    return model;
  }
  for (const std::string& name : observation_inputs(*likelihood, has_censored)) {
    head.observations.push_back(model.input(name, encoding.target_shape()));
  }
  nn::likelihood_head(model, Encoding::target_site, features, *likelihood, head);
  return model;
}

}  // namespace dubito
