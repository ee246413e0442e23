#pragma once

#include <span>

#include "onnx/call.h"

/// Absorbing what follows a layer into its weights, so that the fused kernels still apply.
namespace dubito::onnx {

/// Makes the layer give scale * output + shift. Each has a number for every output, or is empty.
void fold(WeightLayer& layer, std::span<const double> scale, std::span<const double> shift,
          Budget& budget);

/// Notes that the tensor of that name was the last to be folded into the layer's bias, as `gain`
/// times its numbers. Changes of the bias are put down to the first such tensor.
void note_bias_source(WeightLayer& layer, std::string_view name, const ConstantTensor& tensor,
                      double gain = 1);

/// Adds `shift`, which has that name, to the layer that made `output`, if there is one and `shift`
/// is a bias of its.
bool fold_bias(const Activation& output, const ConstantTensor& shift, std::string_view name,
               ImportContext& context);

}  // namespace dubito::onnx
