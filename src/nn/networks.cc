#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "dubito/ops.h"
#include "nn/layers.h"

namespace dubito::nn {
namespace {

/// The layers of `widths` from number `first` on, counting from 0.
Value relu_layers(Model& model, Value x, const std::vector<Index>& widths, const std::string& name,
                  std::size_t first) {
  for (std::size_t i = first; i < widths.size(); ++i) {
    x = relu(dense(model, name + std::to_string(i + 1), x, {.units = widths[i]}));
  }
  return x;
}

}  // namespace

Value mlp(Model& model, const Value& x, const std::vector<Index>& widths, const std::string& name) {
  return relu_layers(model, flatten(x), widths, name, 0);
}

Value gated(Model& model, const Value& x, const std::vector<Index>& widths,
            const std::string& name) {
  if (widths.empty()) fail("gated \"{}\": needs at least one hidden layer.", name);
  const std::string first = name + "1";
  const Value inputs = flatten(x);
  const Index count = inputs.shape()[0];

  // The gates stay at 1 through warm-up, so that none shuts before its input has been tried.
  const Start open{.mean = 0, .spread = 0, .held_in_warmup = true};
  const Value log_gain = model.random(first + ".log_gain", Normal(0, 2), {}, open);
  const Value gates = model.random(first + ".gate", HalfCauchy(1), {count}, open);

  const Dense options;
  const Value matrix =
      weights(model, first, {count, widths[0]}, options.prior_scale, options.start_scale);
  const Value gated_matrix = reshape(exp(log_gain) * gates, {count, 1}) * matrix;
  const Value hidden = relu(matmul(inputs, gated_matrix) + bias(model, first, widths[0]));
  return relu_layers(model, hidden, widths, name, 1);
}

Value lenet5(Model& model, const Value& image) {
  const Shape& shape = image.shape();
  if (shape.size() != 3 || std::min(shape[0], shape[1]) < 12) {
    fail("lenet5: its input has shape {}, but must be [height, width, channels], at least 12 x 12.",
         to_string(shape));
  }
  // LeCun et al. (1998) take 32 x 32 images, to which they pad MNIST's 28 x 28.
  const Index padding = std::min(shape[0], shape[1]) < 32 ? 2 : 0;
  Value x = conv(model, "conv1", image, {.filters = 6, .kernel = 5, .padding = padding});
  x = max_pool(relu(x), 2);
  x = max_pool(relu(conv(model, "conv2", x, {.filters = 16, .kernel = 5})), 2);
  return mlp(model, x, {120, 84});
}

}  // namespace dubito::nn
