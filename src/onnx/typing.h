#pragma once

#include "onnx/call.h"

/// Ops compute in floats. These make what they give what ONNX's data types would.
namespace dubito::onnx {

/// Rounded towards 0, as a cast to integers does.
Value truncated(const Value& x);

/// The graph's input, cast to the type that the file declares.
Activation typed_input(const Activation& input, DataType type);

/// Gives an op's result its type, and rounds it to that. Throws InputError for constants that
/// overflow or lose digits, and counts such integers of the data in ImportContext::inexact.
Operand typed(const Call& call, Operand result);

/// `x`, or NaN in a row that has any inexact integers.
Value unless_inexact(const Value& x, const Value& inexact);

}  // namespace dubito::onnx
