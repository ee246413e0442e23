#pragma once

#include "onnx/network.h"

namespace dubito::onnx {

/// Whether the weights are all 0, or pass for a draw of one of the usual initialisers of PyTorch,
/// Keras and Flax. A few trained weights may pass too.
bool looks_untrained(const WeightLayer& layer);

}  // namespace dubito::onnx
