#pragma once

#include "onnx/call.h"

namespace dubito::onnx {

/// Those entries of an axis.
Operand selected(const Operand& operand, Index axis, std::span<const Index> entries,
                 Budget& budget);

/// `count` entries of an axis, from `first`.
Operand stretch_of(const Operand& operand, Index axis, Index first, Index count, Budget& budget);

/// As Concat.
Operand joined(std::vector<Operand> parts, Index axis, Budget& budget);

/// The same numbers in another whole shape.
Operand with_shape(const Operand& operand, const Shape& shape);

/// With a new axis of length 1 there, or without the one that is there.
Operand unsqueezed(const Operand& operand, Index axis);
Operand squeezed(const Operand& operand, Index axis);

}  // namespace dubito::onnx
