#pragma once

#include "onnx/call.h"

/// In a file for one row, a Squeeze with no axes drops the batch axis too. An activation keeps that
/// axis, and takes note that ONNX counts from the next.
namespace dubito::onnx {

/// Throws InputError if an input is squeezed, and the op would count its axes wrongly.
void require_countable_axes(const Call& call);

/// Whether the op's result, which depends on the data, lacks the batch axis in ONNX.
bool gives_squeezed(const Call& call);

}  // namespace dubito::onnx
