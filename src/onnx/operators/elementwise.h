#pragma once

#include <functional>

#include "onnx/call.h"

namespace dubito::onnx {

using Formula = std::function<Value(const std::vector<Value>&)>;

/// Applies an element-wise formula to operands, which broadcast as in ONNX.
Operand elementwise(const std::vector<Operand>& operands, Budget& budget, const Formula& formula);

}  // namespace dubito::onnx
