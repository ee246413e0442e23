#include "onnx/operators/folding.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.h"
#include "dubito/ops.h"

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

/// Has the source undo x * scale + shift first. What a scale of 0 has wiped out comes back as 0.
void undo_in(Source& source, std::span<const double> scale, std::span<const double> shift) {
  const auto as_value = [](std::vector<double> numbers, double usual) {
    const Shape shape{std::ssize(numbers)};
    return std::ranges::count(numbers, usual) == shape[0]
               ? Value(usual)
               : Value(Tensor(shape, std::move(numbers)));
  };
  std::vector<double> inverse(scale.begin(), scale.end());
  for (double& number : inverse) number = number == 0 ? 0 : 1 / number;
  source.restore = [restore = std::move(source.restore), factor = as_value(std::move(inverse), 1),
                    offset = as_value({shift.begin(), shift.end()}, 0)](const Value& x) {
    return restore((x - offset) * factor);
  };
}

}  // namespace

void fold(WeightLayer& layer, std::span<const double> scale, std::span<const double> shift,
          Budget& budget) {
  const Index outputs = layer.weights.shape().back();
  budget.spend(scale.empty() ? outputs : layer.weights.size());
  if (!scale.empty()) layer.weights = affine(layer.weights, scale, {});
  if (!layer.bias && !shift.empty()) layer.bias = Tensor({outputs}, std::vector<float>(outputs));
  if (layer.bias) layer.bias = affine(*layer.bias, scale, shift);
  if (!scale.empty()) undo_in(layer.weights_source, scale, {});
  if (layer.bias_source) undo_in(*layer.bias_source, scale, shift);
}

}  // namespace dubito::onnx
