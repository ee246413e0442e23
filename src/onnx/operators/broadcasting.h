#pragma once

#include <functional>

#include "onnx/call.h"

namespace dubito::onnx {

/// The file picks entries by each row's number, as x[arange(rows), last] does. That hides where the
/// rows go, but is right for a batch of one.
struct CountsRows {};

/// The operands with as many axes as the longest has. A constant that spans the batch is cut down
/// to one row. Throws InputError if they have their rows in different places.
std::vector<Activation> aligned(const std::vector<Operand>& operands, Budget& budget);

/// The batch of whichever has one.
std::optional<Batch> batch_among(std::span<const Activation> tensors);

using Values = std::vector<Value>;
using Formula = std::function<Value(const Values&)>;

/// Applies an element-wise formula to operands, which broadcast as in ONNX.
Activation elementwise(const std::vector<Operand>& operands, Budget& budget,
                       const Formula& formula);

/// A constant that runs along one of `rank` axes.
ConstantTensor along(std::vector<double> numbers, Index axis, Index rank);

/// 0, 1, ..., count - 1.
std::vector<double> counting(Index count);

}  // namespace dubito::onnx
