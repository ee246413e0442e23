#pragma once

#include <set>

#include "onnx/call.h"

namespace dubito::onnx {

using Axes = std::set<Index>;
using Reduce = Value (*)(const Value&, Index axis);

/// The axes stay, with length 1. Throws InputError if one of them holds the rows.
Activation reduced(const Activation& input, const Axes& axes, Reduce reduce);

/// The axes from that one to the last.
Axes axes_from(const Activation& input, Index first);

/// A function of each line along the axis, as softmax is.
Activation along_axis(const Activation& input, Index axis, Reduce function);

}  // namespace dubito::onnx
