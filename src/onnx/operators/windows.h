#pragma once

#include <array>

#include "dubito/ops.h"
#include "onnx/call.h"

namespace dubito::onnx {

/// How a window moves along one axis of an image.
struct Sweep {
  Index length = 1;  ///< Of the image.
  Index span = 1;    ///< Of the window, with the gaps of its dilation.
  Index dilation = 1;
  Index stride = 1;
  Index before = 0;  ///< Padding.
  Index after = 0;
  Index stops = 1;  ///< The length of the result.

  /// Whether the same padding on both sides, which is all that the kernels take, gives these stops.
  [[nodiscard]] bool is_even() const;

  /// The padding that the last stop needs.
  [[nodiscard]] Index overhang() const;
};

/// The input and the attributes of a Conv or a pool. A signal of one axis is an image one high.
struct Windows {
  Windows(const Call& call, std::vector<Index> kernel);

  /// `result`, which is [height, width, channels], as the node's output.
  [[nodiscard]] Activation output(const Value& result) const;

  bool is_signal;
  Value image;  ///< [height, width, channels], with zeros around it along any uneven axis.
  std::array<Sweep, 2> sweeps{};
  Sliding sliding{};  ///< With the padding of the even axes.
};

}  // namespace dubito::onnx
