#include <algorithm>
#include <cmath>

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
  return gated(model, x, widths, name, {});
}

Value gated(Model& model, const Value& x, const std::vector<Index>& widths, const std::string& name,
            std::span<const GatedGroups> more) {
  if (widths.empty()) fail("gated \"{}\": needs at least one hidden layer.", name);
  const std::string first = name + "1";
  const Value inputs = flatten(x);
  Index fan_in = inputs.shape()[0];
  for (const GatedGroups& groups : more) fan_in += element_count(groups.inputs.shape());

  // The gates stay at 1 through warm-up, so that none shuts before its input has been tried.
  const Start open{.mean = 0, .spread = 0, .held_in_warmup = true};
  const Value gain = exp(model.random(first + ".log_gain", Normal(0, 2), {}, open));
  const auto product = [&](const std::string& part, const Value& own, Index groups) {
    const Index count = own.shape()[0];
    Value gates = gain * model.random(part + ".gate", HalfCauchy(1), {groups}, open);
    if (groups < count) gates = broadcast_to(reshape(gates, {groups, 1}), {groups, count / groups});
    const Dense options;
    const double share = std::sqrt(static_cast<double>(count) / static_cast<double>(fan_in));
    const Value matrix = weights(model, part, {count, widths[0]}, share * options.prior_scale,
                                 share * options.start_scale);
    return matmul(own, reshape(gates, {count, 1}) * matrix);
  };
  Value total = product(first, inputs, inputs.shape()[0]);
  total = total + bias(model, first, widths[0]);
  for (const auto& [part, own] : more) total = product(part, flatten(own), own.shape()[0]) + total;
  return relu_layers(model, relu(total), widths, name, 1);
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
