#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "dubito/ops.h"

namespace dubito::nn {

// Ba, Kiros and Hinton 2016. The next layer's weights and bias stand for its gain and offset.
Value layer_norm(const Value& x) {
  constexpr double least_variance = 1e-4;
  const Value centred = x - mean(x);
  return centred * (1 / sqrt(mean(square(centred)) + least_variance));
}

// He et al. 2016. The branch starts small, so that the block starts near the identity.
Value residual(Model& model, const std::string& name, const Value& image, Index kernel) {
  if (image.shape().size() != 3 || kernel % 2 == 0) {
    fail(
        "residual \"{}\": it needs [height, width, channels] and an odd kernel, but has {} and {}.",
        name, to_string(image.shape()), kernel);
  }
  Conv options{.filters = image.shape()[2], .kernel = kernel, .padding = kernel / 2};
  const Value hidden = relu(conv(model, name + ".first", image, options));
  options.start_scale = 0.5;
  return image + relu(conv(model, name + ".second", hidden, options));
}

Value resnet(Model& model, const Value& image) {
  if (image.shape().size() != 3) {
    fail("resnet: its input has shape {}, but must be [height, width, channels].",
         to_string(image.shape()));
  }
  // A norm follows each layer, so small starts only make the steps count for more.
  const auto stage = [&](const std::string& name, const Value& x, Conv options) {
    options.start_scale = 0.5;
    const Value features = relu(conv(model, name, x, options));
    const auto window_for = [](Index side) -> Index { return side > 4 ? 2 : 1; };
    const std::array window{window_for(features.shape()[0]), window_for(features.shape()[1])};
    return layer_norm(window[0] * window[1] > 1 ? max_pool(features, window, {window}) : features);
  };
  const auto with_branch = [&](const std::string& name, const Value& x) {
    const Conv options{.filters = x.shape()[2], .padding = 1, .start_scale = 0.25};
    return x + relu(conv(model, name, x, options));
  };
  // The first layer's stride brings a large image down to under 64 pixels a side.
  const Index down = std::max<Index>(image.shape()[0] / 32, 1);
  const Index across = std::max<Index>(image.shape()[1] / 32, 1);
  Value x = stage("conv1", image,
                  {.filters = 16,
                   .kernel = down + 2,
                   .stride = down,
                   .padding = 1,
                   .kernel_across = across + 2,
                   .stride_across = across});
  x = with_branch("conv3", stage("conv2", x, {.filters = 32, .padding = 1}));
  x = with_branch("conv5", stage("conv4", x, {.filters = 64, .padding = 1}));
  return layer_norm(x);
}

}  // namespace dubito::nn
