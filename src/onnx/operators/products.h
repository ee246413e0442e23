#pragma once

#include "onnx/call.h"

namespace dubito::onnx {

/// As NumPy's matmul, with no weights to infer.
Activation matrix_product_of(const Operand& a, const Operand& b, ImportContext& context);

}  // namespace dubito::onnx
