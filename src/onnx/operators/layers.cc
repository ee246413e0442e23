#include "onnx/operators/layers.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "onnx/operators/folding.h"

namespace dubito::onnx {
namespace {

/// PyTorch's own name for the layer where the exporter has kept it, and else one such as conv3.
std::string layer_name(const std::vector<WeightLayer>& layers, std::string_view weights,
                       std::string_view kind) {
  constexpr std::string_view suffix = ".weight";
  constexpr std::size_t longest = 200;
  const bool is_plain =
      weights.ends_with(suffix) && weights.size() <= longest &&
      std::ranges::all_of(weights, [](unsigned char letter) {
        return letter == '.' || letter == '_' || (letter < 128 && std::isalnum(letter) != 0);
      });
  std::string name(is_plain ? weights.substr(0, weights.size() - suffix.size()) : "");
  for (std::size_t number = layers.size() + 1;
       name.empty() || std::ranges::count(layers, name, &WeightLayer::name) > 0; ++number) {
    name = fmt::format("{}{}", kind, number);
  }
  return name;
}

/// For a Linear with no bias, or on several axes, the exporters write a nameless transpose of its
/// weights. And the newer one keeps a Conv's names for weights that have a BatchNorm folded in.
Source weights_source(const FileNode& node, const std::function<Value(const Value&)>& restore) {
  const std::string_view name = node.inputs[1];
  const std::string module = module_of(node);
  const bool is_nameless = name.starts_with("onnx::MatMul") || name.starts_with("val_") ||
                           name.starts_with("permute") || name.ends_with("/Transpose_output_0");
  if (node.op == "MatMul" && is_nameless && !module.empty()) {
    return {printable(module + ".weight"),
            [restore](const Value& x) { return transpose(restore(x)); }, /*is_guessed=*/true};
  }
  const bool is_folded = node.scopes.find("batch_norm") != std::string_view::npos;
  return {printable(name) + (is_folded ? ":folded" : ""), restore};
}

LayerVariables variables_of(const WeightLayer& layer) {
  return {variable(layer.weights_name(), {.shape = layer.weights.shape()}),
          variable(layer.bias_name(), {.shape = {layer.outputs()}})};
}

}  // namespace

// The newer exporter lists "['', 'body', 'body.0', 'linear']", and the older one names the node
// "/body/body.0/MatMul".
std::string module_of(const FileNode& node) {
  if (const std::vector<std::string> listed = split(node.scopes, '\''); listed.size() >= 5)
    return listed.end()[-4];
  if (!node.name.starts_with('/')) return "";
  std::vector<std::string> scopes = split(node.name.substr(1), '/');
  if (!scopes.empty()) scopes.pop_back();
  std::string path;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    // A numbered child repeats its parent's name.
    const bool repeats = i > 0 && scopes[i].starts_with(scopes[i - 1] + '.');
    path += repeats ? scopes[i].substr(scopes[i - 1].size()) : (i > 0 ? "." : "") + scopes[i];
  }
  return path;
}

LayerVariables add_layer(ImportContext& context, const std::string& name, std::string_view kind,
                         const ConstantTensor& weights, Source source) {
  constexpr std::size_t most_layers = 2'000;
  if (context.layers.size() == most_layers) fail("the network has over {} layers.", most_layers);
  if (weights.numbers.size() == 0) fail("it has no weights.");
  if (is_whole(weights.type)) fail("its weights are integers, which have no gradient.");
  WeightLayer layer{.name = layer_name(context.layers, name, kind),
                    .weights = weights.numbers,
                    .dropouts = std::exchange(context.dropouts, {}),
                    .weights_source = std::move(source)};
  const auto is_finite = [](float weight) { return std::isfinite(weight); };
  if (layer.weights.type() != ElementType::float32 ||
      !std::ranges::all_of(layer.weights.values<float>(), is_finite))
    fold(layer, std::vector(layer.outputs(), 1.0), {}, context.budget);
  return variables_of(context.layers.emplace_back(std::move(layer)));
}

LayerVariables add_layer(Call& call, std::string_view kind, const ConstantTensor& weights,
                         const std::function<Value(const Value&)>& restore, double gain,
                         std::optional<double> bias_gain) {
  ImportContext& context = call.context;
  const auto [known, is_new] = context.layer_of_node.emplace(&call.node, context.layers.size());
  if (!is_new &&
      std::ranges::equal(context.layers[known->second].weights.bytes(), weights.numbers.bytes()))
    return variables_of(context.layers[known->second]);

  const Source source = weights_source(call.node, restore);
  LayerVariables variables = add_layer(context, source.name, kind, weights, source);
  WeightLayer& layer = context.layers.back();
  if (gain != 1) fold(layer, std::vector(layer.outputs(), gain), {}, context.budget);
  if (!bias_gain || !call.has(2)) return variables;
  std::vector<double> bias = channel_numbers(call, 2, layer.outputs());
  for (double& value : bias) value *= *bias_gain;
  fold(layer, {}, bias, context.budget);
  const char* const mark = source.name.ends_with(":folded") ? ":folded" : "";
  note_bias_source(layer, std::string(call.node.inputs[2]) + mark, call.known(2), *bias_gain);
  return variables;
}

Activation finish_layer(Call& call, Activation output, Index fan_in) {
  call.context.add_work(element_count(output.shape()), fan_in);
  output.layer = call.context.layers.size() - 1;
  return output;
}

void note_bias_source(WeightLayer& layer, std::string_view name, const ConstantTensor& tensor,
                      double gain) {
  if (layer.bias_source || !layer.bias || tensor.numbers.size() != layer.outputs() || gain == 0)
    return;
  layer.bias_source = {printable(name),
                       [bias = *layer.bias, numbers = tensor.numbers, gain](const Value& x) {
                         return Value(numbers) + reshape(x - Value(bias), numbers.shape()) / gain;
                       }};
  // MultiheadAttention's first product is no module of its own.
  constexpr std::string_view own = "in_proj_bias";
  Source& weights = layer.weights_source;
  if (weights.is_guessed && name.ends_with(own))
    weights.name.insert(weights.name.rfind('.') + 1, "in_proj_");
}

bool fold_bias(const Activation& output, const ConstantTensor& shift, std::string_view name,
               ImportContext& context) {
  if (!output.layer) return false;
  const Index outputs = context.layers[*output.layer].outputs();
  const Index axis = output.order().back() - output.rank() + std::ssize(shift.shape());
  if (shift.numbers.size() != outputs || std::ssize(shift.shape()) > output.rank() ||
      (axis < 0 ? 1 : shift.shape()[axis]) != outputs)
    return false;
  fold(context.layers[*output.layer], {}, shift.doubles(), context.budget);
  note_bias_source(context.layers[*output.layer], name, shift);
  return true;
}

std::vector<double> channel_numbers(const Call& call, std::size_t input, Index count) {
  const ConstantTensor& known = call.known(input);
  call.context.budget.spend(count);
  if (known.numbers.size() == 1) return std::vector(count, known.numbers[0]);
  if (known.numbers.size() != count || known.shape().back() != count) {
    fail("its input number {} has shape {}, but there are {} channels.", input + 1,
         to_string(known.shape()), count);
  }
  return known.doubles();
}

}  // namespace dubito::onnx
