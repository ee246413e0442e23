#include "nn/layers.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "dubito/ops.h"

namespace dubito::nn {

Value weights(Model& model, const std::string& name, const Shape& shape, double prior_scale,
              double start_scale) {
  if (std::ranges::min(shape) < 1) {
    fail("layer \"{}\": its weights would have shape {}, but each size must be at least 1.", name,
         to_string(shape));
  }
  const Index fan_in = element_count(shape) / shape.back();
  const double unit = 1 / std::sqrt(static_cast<double>(fan_in));
  return model.random(name + ".weight", Normal(0, prior_scale * unit), shape,
                      {.spread = start_scale * unit});
}

Value bias(Model& model, const std::string& name, Index outputs, double centre) {
  return model.random(name + ".bias", Normal(centre, 1), {outputs}, {.mean = centre, .spread = 0});
}

Value dense(Model& model, const std::string& name, const Value& x, const Dense& options) {
  if (x.shape().empty()) fail("dense \"{}\": its input is a scalar, but needs an axis.", name);
  const Value matrix = weights(model, name, {x.shape().back(), options.units}, options.prior_scale,
                               options.start_scale);
  return matmul(x, matrix) + bias(model, name, options.units);
}

Value conv(Model& model, const std::string& name, const Value& image, const Conv& options) {
  if (image.shape().size() != 3) {
    fail("conv \"{}\": its input has shape {}, but must be [height, width, channels].", name,
         to_string(image.shape()));
  }
  const Shape shape{options.kernel, options.kernel_across.value_or(options.kernel),
                    image.shape()[2], options.filters};
  const Value filters = weights(model, name, shape, options.prior_scale, options.start_scale);
  const Sliding sliding{
      .stride = {options.stride, options.stride_across.value_or(options.stride)},
      .padding = {options.padding, options.padding_across.value_or(options.padding)}};
  return conv2d(image, filters, sliding) + bias(model, name, options.filters);
}

}  // namespace dubito::nn
