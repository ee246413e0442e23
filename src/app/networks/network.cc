#include "app/networks/network.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "app/boosted/boosted.h"
#include "app/imported/import_encoding.h"
#include "app/networks/class_site.h"
#include "app/networks/listed_layers.h"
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

/// A class for each label of the row, or for each of the positions that the features still have.
void add_many_classes(Model& model, const Value& features, const Encoding& encoding,
                      const std::optional<Value>& effect) {
  const Shape& shape = features.shape();
  if (encoding.has_positions() &&
      (shape.empty() || Shape(shape.begin(), shape.end() - 1) != encoding.label_shape)) {
    fail(
        "y has a class for each of {} positions, but --net ends in the shape {}. Use layers that "
        "keep the positions, such as "
        "transformer, res, dense, or conv with pad=same.",
        to_string(encoding.label_shape), to_string(shape));
  }
  const Index outputs =
      std::ssize(encoding.has_labels() ? encoding.target_names() : encoding.classes);
  const Value logits = nn::dense(model, std::string(Encoding::target_site) + ".logits",
                                 encoding.has_labels() ? flatten(features) : features,
                                 {.units = outputs, .start_scale = 0.1});
  add_class_site(model, logits + effect.value_or(0), encoding);
}

Value hidden_layers(Model& model, const Encoding& encoding, const Value& input,
                    const Network& network, const std::optional<Value>& length) {
  if (network.kind == Network::Kind::layers) {
    return listed_layers(model, input, network.layers, length, encoding.has_positions());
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

Network Network::default_for(const Encoding& encoding) {
  const bool has_images = encoding.kind == Encoding::Kind::images;
  if (encoding.has_positions())
    return parse(has_images ? "conv:16:3:pad=same,res:3,res:5" : "transformer:32:4");
  if (encoding.kind == Encoding::Kind::sequences) return parse("lstm:64");
  if (has_images) return parse("resnet");
  return parse(encoding.has_labels() ? "gated:50,50" : "boosted:50,50");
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
      command.network ? Network::parse(*command.network) : Network::default_for(encoding);
  if (network.kind == Network::Kind::boosted && encoding.has_labels())
    fail(
        "--net boosted is for one class a row. Pass --net gated:50,50, or leave it to the "
        "default.");
  if (network.starts_with(Layer::Kind::embed) && encoding.kind != Encoding::Kind::arrays)
    fail("--net embed is for an .npz file whose x is whole numbers, as [rows, tokens].");
  if (network.kind == Network::Kind::boosted && encoding.kind != Encoding::Kind::table)
    fail("--net boosted is for tables. Pass --net gated:50,50, or leave it to the default.");
  network.augmentations = command.augmentations.value_or(network.augmentations);
  if (network.augmentations.empty()) return network;
  if (encoding.kind != Encoding::Kind::images || network.kind == Network::Kind::imported ||
      encoding.has_positions())
    fail("--augment is for a stock network on images, unless each pixel has a class. Remove it.");
  return network;
}

bool imports_network(const FitCommand& command) {
  return command.network && Network::parse(*command.network).kind == Network::Kind::imported;
}

ElementType element_type_for(const FitCommand& command) {
  const bool is_wide = command.options.precision == Precision::float64 ||
                       (imports_network(command) && signature_of(command).computes_in_double);
  return is_wide ? ElementType::float64 : ElementType::float32;
}

void check_network(const FitCommand& command) {
  if (imports_network(command)) {
    check_import_options(command.import);
    signature_of(command);
  } else if (const auto flags = given_flags(command.import); !flags.empty()) {
    fail("{} is for an imported network. Pass --net FILE.onnx, or remove it.", flags.front().first);
  }
}

void suit_network(Encoding& encoding, const FitCommand& command) {
  check_network(command);
  if (imports_network(command)) suit_import(encoding, command);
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
  if (encoding.kind == Encoding::Kind::arrays) length = real_length(input, encoding.inputs);

  nn::HeadOptions head{.targets = encoding.targets};
  const Index classes = std::ssize(encoding.classes);
  if (encoding.kind == Encoding::Kind::table && encoding.column_features() < input.shape()[0]) {
    const Index columns = encoding.column_features();
    const auto feature = [&](Index position) { return reshape(slice(input, position, 1), {}); };
    if (encoding.has_exposure()) head.log_exposure = feature(columns);
    if (!encoding.units.keys.empty() && network.has_unit_effects) {
      head.effect = nn::unit_effect(
          model, feature(input.shape()[0] - 1), std::ssize(encoding.units.keys),
          classes > 0 && !encoding.has_labels() ? Shape{classes} : encoding.target_shape());
    }
    // With an exposure alone there is only a rate to learn.
    input = columns > 0 ? slice(input, 0, columns) : 0 * slice(input, 0, 1);
  }

  const Value features = hidden_layers(model, encoding, input, network, length);
  if (encoding.has_many_classes()) {
    add_many_classes(model, features, encoding, head.effect);
    return model;
  }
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
