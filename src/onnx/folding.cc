#include "onnx/folding.h"

#include <cmath>
#include <limits>

#include "core/fail.h"

namespace dubito::onnx {
namespace {

/// In float32, whatever type it had.
Tensor affine(const Tensor& tensor, std::span<const double> scale, std::span<const double> shift) {
  const Index outputs = tensor.shape().back();
  std::vector<float> values(tensor.size());
  for (Index line = 0; line < std::ssize(values); line += outputs) {
    for (Index k = 0; k < outputs; ++k) {
      const double value =
          tensor[line + k] * (scale.empty() ? 1 : scale[k]) + (shift.empty() ? 0 : shift[k]);
      if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
        fail("it gives a layer a weight of {}, but weights must be finite in float32.", value);
      }
      values[line + k] = static_cast<float>(value);
    }
  }
  return {tensor.shape(), std::move(values)};
}

}  // namespace

void fold(WeightLayer& layer, std::span<const double> scale, std::span<const double> shift,
          Budget& budget) {
  const Index outputs = layer.weights.shape().back();
  budget.spend(scale.empty() ? outputs : layer.weights.size());
  if (!scale.empty()) layer.weights = affine(layer.weights, scale, {});
  if (!layer.bias && !shift.empty()) layer.bias = Tensor({outputs}, std::vector<float>(outputs));
  if (layer.bias) layer.bias = affine(*layer.bias, scale, shift);
}

bool fold_bias(const Activation& output, const Known& shift, Workshop& shop) {
  if (!output.layer) return false;
  const Index outputs = output.stored().shape().back();
  const Shape shape = row_shape(shift, std::ssize(output.shape()));
  if (shift.numbers.size() != outputs || shape[output.order().back()] != outputs) return false;
  fold(shop.layers[*output.layer], {}, shift.doubles(), shop.budget);
  return true;
}

}  // namespace dubito::onnx
