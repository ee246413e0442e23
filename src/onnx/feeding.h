#pragma once

#include "onnx/activation.h"
#include "onnx/file/file.h"

namespace dubito::onnx {

/// A row `x` as the input that a file declares, without its batch axis. Throws InputError if the
/// two shapes cannot mean the same thing.
Activation fed(const Value& x, const OpenShape& declared);

}  // namespace dubito::onnx
