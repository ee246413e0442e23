// The ops whose weights become sites, and those that attach to them.

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "graph/leaves.h"
#include "onnx/operators/elementwise.h"
#include "onnx/operators/folding.h"
#include "onnx/operators/windows.h"
#include "ops/compute.h"
#include "ops/families/dropout_point.h"
#include "ops/families/grouped_conv.h"
#include "ops/families/window.h"

namespace dubito::onnx {
namespace {

/// PyTorch's own name for the layer where the exporter has kept it, and else one such as conv3.
std::string layer_name(const Call& call, std::string_view kind) {
  constexpr std::string_view suffix = ".weight";
  constexpr std::size_t longest = 200;
  const std::vector<WeightLayer>& layers = call.context.layers;
  const std::string_view weights = call.node.inputs[1];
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

/// The module that PyTorch's older exporter names a node after: "/body/body.0/fc/MatMul" is in
/// body.0.fc. Empty for any other name.
std::string module_of(const FileNode& node) {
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

/// The node's second input. For a Linear with no bias, or on several axes, the older exporter
/// writes a nameless transpose of its weights.
Source weights_source(const Call& call, std::function<Value(const Value&)> restore) {
  const std::string_view name = call.node.inputs[1];
  const std::string module = module_of(call.node);
  const bool is_transpose =
      name.starts_with("onnx::MatMul") || name.ends_with("/Transpose_output_0");
  if (call.node.op != "MatMul" || !is_transpose || module.empty()) {
    return {printable(name), std::move(restore)};
  }
  return {printable(module + ".weight"),
          [restore = std::move(restore)](const Value& x) { return transpose(restore(x)); }};
}

struct Variables {
  Value weights;
  Value bias;
};

/// Records a layer of `gain` times the weights, whose last axis counts the outputs. `restore` lays
/// such weights out as the node's input is.
Variables add_layer(Call& call, std::string_view kind, const ConstantTensor& weights,
                    std::function<Value(const Value&)> restore, double gain = 1) {
  constexpr std::size_t most_layers = 1'000;
  ImportContext& context = call.context;
  if (context.layers.size() == most_layers) fail("the network has over {} layers.", most_layers);
  if (weights.numbers.size() == 0) fail("it has no weights.");
  const Index outputs = weights.shape().back();
  WeightLayer layer{.name = layer_name(call, kind),
                    .weights = weights.numbers,
                    .dropouts = std::exchange(context.dropouts, {}),
                    .weights_source = weights_source(call, std::move(restore))};
  fold(layer, std::vector(outputs, gain), {}, context.budget);
  context.layers.push_back(layer);
  return {variable(layer.weights_name(), {.shape = weights.shape()}),
          variable(layer.bias_name(), {.shape = {outputs}})};
}

/// Marks the output as the newest layer's.
Activation finish_layer(Call& call, Activation output) {
  const Index fan_in = call.context.layers.back().fan_in();
  const double work =
      static_cast<double>(fan_in) * static_cast<double>(element_count(output.shape()));
  call.context.row_work += static_cast<Index>(std::min(work, 1e15));
  output.layer = call.context.layers.size() - 1;
  return output;
}

/// One number for each of `count` channels, or one for them all.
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

void add_bias(Call& call, double gain) {
  if (!call.has(2)) return;
  WeightLayer& layer = call.context.layers.back();
  std::vector<double> bias = channel_numbers(call, 2, layer.weights.shape().back());
  for (double& value : bias) value *= gain;
  fold(layer, {}, bias, call.context.budget);
  note_bias_source(layer, call.node.inputs[2], call.known(2), gain);
}

/// `matrix` is [inputs, outputs].
Activation dense(Call& call, const ConstantTensor& matrix, double gain) {
  const Activation& input = call.activation(0);
  const Shape& shape = matrix.shape();
  if (input.shape().empty() || input.shape().back() != shape[0]) {
    fail("a row of its input has shape {}, but its weights expect a last axis of {}.",
         to_string(input.shape()), shape[0]);
  }
  const auto as_given = [flips = call.integer("transB", 0) != 0](const Value& x) {
    return flips ? transpose(x) : x;
  };
  if (input.shape().size() == 1) {
    // The lines of the matrix follow the order in which a flattened image is stored.
    std::vector<Index> positions;
    call.context.budget.spend(std::max(matrix.numbers.size(), shape[0]));
    positions.reserve(matrix.numbers.size());
    for (const Index line : input.positions()) {
      for (Index k = 0; k < shape[1]; ++k) positions.push_back(line * shape[1] + k);
    }
    const auto restore =
        [as_given, shape, stored = concatenated(input.stored().shape(), Shape{shape[1]}),
         order = concatenated(input.order(), Order{std::ssize(input.order())})](const Value& x) {
          return as_given(reshape(Activation(reshape(x, stored), order).plain(), shape));
        };
    const auto [weights, bias] =
        add_layer(call, "dense", picked(matrix, shape, positions), restore, gain);
    return finish_layer(call, Activation(matmul(flatten(input.stored()), weights) + bias));
  }
  Order order = input.settled().order();
  const Index last = std::ssize(order) - 1;
  std::erase(order, last);
  order.push_back(last);
  const auto [weights, bias] = add_layer(call, "dense", matrix, as_given, gain);
  return finish_layer(call, {matmul(input.in_order(order), weights) + bias, order});
}

const ConstantTensor& matrix_of(const Call& call) {
  const ConstantTensor& matrix = call.known(1);
  if (matrix.shape().size() != 2) {
    fail("its weights have shape {}, but must be a matrix.", to_string(matrix.shape()));
  }
  return matrix;
}

Operand matrix_product(Call& call) { return dense(call, matrix_of(call), 1); }

Operand general_product(Call& call) {
  if (call.integer("transA", 0) != 0) fail("it transposes the batch, but rows must stay apart.");
  const ConstantTensor matrix = call.integer("transB", 0) != 0
                                    ? permuted(matrix_of(call), {1, 0}, call.context.budget)
                                    : matrix_of(call);
  const Activation output = dense(call, matrix, call.number("alpha", 1));
  add_bias(call, call.number("beta", 1));
  return output;
}

/// Puts zeros between the taps along an axis.
Value dilated(const Value& filters, Index axis, const Sweep& sweep) {
  if (sweep.dilation == 1) return filters;
  Shape shape = filters.shape();
  const Value taps = reshape(filters, {element_count(std::span(shape).first(axis + 1)), 1,
                                       element_count(std::span(shape).subspan(axis + 1))});
  shape[axis] *= sweep.dilation;
  return slice(reshape(padded(taps, 0, sweep.dilation - 1, 1), shape), 0, sweep.span, axis);
}

Operand convolution(Call& call) {
  const ConstantTensor& given = call.known(1);
  Shape shape = given.shape();  // [filters, channels of a group, kernel...]
  if (std::ssize(shape) != rank_of(call.operand(0)) || shape.size() < 3) {
    fail("its filters of shape {} do not suit rows of shape {}.", to_string(shape),
         to_string(call.activation(0).shape()));
  }
  const Windows windows(call, {shape.begin() + 2, shape.end()});
  if (windows.is_signal) shape.insert(shape.begin() + 2, 1);
  const Order order{2, 3, 1, 0};
  const auto restore = [order, own = given.shape()](const Value& x) {
    return reshape(Activation(x, order).plain(), own);
  };
  const auto [weights, bias] =
      add_layer(call, "conv",
                permuted({reshaped(given.numbers, shape)}, order, call.context.budget), restore);
  add_bias(call, 1);
  const Value filters = dilated(dilated(weights, 0, windows.sweeps[0]), 1, windows.sweeps[1]);
  const Value product =
      grouped_conv2d(windows.image, filters, call.integer("group", 1), windows.sliding);
  return finish_layer(call, windows.output(product + bias));
}

/// Always with its running statistics, even if it was exported in training mode.
Operand batch_normalisation(Call& call) {
  const Activation& input = call.activation(0);
  if (input.shape().empty()) fail("its input has no channels.");
  const Index channels = input.shape()[0];
  std::vector<double> scale = channel_numbers(call, 1, channels);
  std::vector<double> shift = channel_numbers(call, 2, channels);
  const std::vector<double> mean = channel_numbers(call, 3, channels);
  const std::vector<double> variance = channel_numbers(call, 4, channels);
  const double epsilon = call.number("epsilon", 1e-5);
  for (Index k = 0; k < channels; ++k) {
    scale[k] /= std::sqrt(variance[k] + epsilon);
    shift[k] -= scale[k] * mean[k];
  }
  // A scale of 0 could not be undone, to give draws of the file's own weights.
  if (input.layer && input.order().back() == 0 && std::ranges::count(scale, 0.0) == 0) {
    fold(call.context.layers[*input.layer], scale, shift, call.context.budget);
    note_bias_source(call.context.layers[*input.layer], call.node.inputs[2], call.known(2));
    return input;
  }
  Shape shape(input.shape().size(), 1);
  shape[0] = channels;
  return elementwise(
      {input, ConstantTensor{Tensor(shape, scale)}, ConstantTensor{Tensor(shape, shift)}},
      call.context.budget, [](const auto& x) { return x[0] * x[1] + x[2]; });
}

/// It counts whether or not it was exported in training mode: only the method dropout heeds it.
Operand dropout(Call& call) {
  const Activation& input = call.activation(0);
  const double rate = call.number_in(1, "ratio", 0.5);
  if (!(rate >= 0 && rate <= 0.999)) fail("its ratio is {}, but must be from 0 to 0.999.", rate);
  if (rate < 1e-6) return input;
  std::vector<std::string>& names = call.context.dropouts;
  names.push_back(fmt::format("dropout{}.{}", call.context.layers.size(), names.size()));
  return input.with(dropout_point(input.stored(), names.back(), rate));
}

}  // namespace

std::vector<OpSpec> layer_ops() {
  return {{"BatchNormalization", "epsilon momentum spatial training_mode", batch_normalisation},
          {"Conv", "auto_pad dilations group kernel_shape pads strides", convolution},
          {"Dropout", "ratio seed", dropout},
          {"Gemm", "alpha beta transA transB", general_product},
          {"MatMul", "", matrix_product}};
}

}  // namespace dubito::onnx
