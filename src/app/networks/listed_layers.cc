#include "app/networks/listed_layers.h"

#include "core/fail.h"
#include "core/shape.h"
#include "core/text.h"
#include "dubito/nn.h"
#include "ops/internal.h"

namespace dubito {
namespace {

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

Value as_tokens(const Value& x) {
  if (x.shape().size() < 2)
    fail("it takes tokens, sequences or images. Put an embedding before it.");
  return reshape(x, {type_of(x).size() / x.shape().back(), x.shape().back()});
}

Value attend(Model& model, const std::string& name, const Layer& layer, const Value& x,
             const std::optional<Value>& length, bool is_first) {
  Value tokens = as_tokens(x);
  if (tokens.shape()[1] != layer.width)
    tokens = nn::dense(model, name + ".input", tokens, {.units = layer.width, .prior_scale = 1});
  Shape shape = x.shape();
  shape.back() = layer.width;
  return reshape(nn::transformer(model, name, tokens,
                                 {.heads = layer.count, .adds_positions = is_first}, length),
                 shape);
}

Value mean_token(const Value& x, const std::optional<Value>& length) {
  const Value tokens = as_tokens(x);
  if (!length) return mean(tokens, 0);
  const Value count = maximum(*length, 1);
  return sum(tokens * with_unit_axis(greater(count, counting_numbers(tokens.shape()[0]))), 0) /
         count;
}

Value apply_layer(Model& model, const std::string& name, const Layer& layer, const Value& x,
                  const std::optional<Value>& length) {
  if (layer.is_recurrent()) return recur(model, name, layer, x, length);
  if (layer.kind == Layer::Kind::norm) return nn::layer_norm(x);
  if (layer.kind == Layer::Kind::res) return nn::residual(model, name, x, layer.width);
  if (layer.kind == Layer::Kind::embed)
    return nn::embedding(model, name, x, {.entries = layer.count, .width = layer.width});
  const Value y = layer.kind == Layer::Kind::dense
                      ? nn::dense(model, name, x, {.units = layer.width})
                      : slide(model, name, layer, x);
  return layer.activation != nullptr ? layer.activation(y) : y;
}

}  // namespace

Value listed_layers(Model& model, Value x, const std::vector<Layer>& layers,
                    const std::optional<Value>& length, bool keeps_positions) {
  bool has_tokens = false;
  bool has_attended = false;
  const auto for_the_row = [&] {
    if (keeps_positions) return x;
    return flatten(has_tokens && x.shape().size() > 1 ? mean_token(x, length) : x);
  };
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    const std::string name =
        layer_kind_names()[static_cast<std::size_t>(layer.kind)] + std::to_string(i + 1);
    try {
      x = layer.kind == Layer::Kind::transformer
              ? attend(model, name, layer, x, length, !std::exchange(has_attended, true))
              : apply_layer(model, name, layer,
                            layer.kind == Layer::Kind::dense ? for_the_row() : x, length);
    } catch (const InputError& error) {
      fail("--net, layer {}, {}, is given the shape {}: {}", i + 1, in_quotes(layer.text),
           to_string(x.shape()), error.what());
    }
    has_tokens = has_tokens || layer.kind >= Layer::Kind::embed;
  }
  return for_the_row();
}

}  // namespace dubito
