#pragma once

#include <span>

#include "onnx/call.h"

/// Absorbing what follows a layer into its weights, so that the fused kernels still apply.
namespace dubito::onnx {

/// Makes the layer give scale * output + shift. Each has a number for every output, or is empty.
void fold(WeightLayer& layer, std::span<const double> scale, std::span<const double> shift,
          Budget& budget);

}  // namespace dubito::onnx
