#pragma once

#include "onnx/activation.h"
#include "onnx/file/file.h"
#include "onnx/network.h"

namespace dubito::onnx {

/// A row `x` as the input that a file declares, without its batch axis. Throws InputError if the
/// two shapes cannot mean the same thing.
Activation fed(const Value& x, const OpenShape& declared);

/// The same for that input among several, whose rows lie end to end in `x`.
Activation fed(const Value& x, const Feed& feed, const DeclaredInput& input);

}  // namespace dubito::onnx
