#pragma once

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

/// The attributes of a Conv or a pool, for each axis after the channels.
std::vector<Sweep> sweeps_of(const Call& call, const std::vector<Index>& kernel);

/// The numbers of that attribute, which must have `count` of them, from `lowest`.
std::vector<Index> window_numbers(const Call& call, std::string_view name, std::size_t count,
                                  Index lowest);

/// The axes of ONNX's [images, channels, ...] with the channels last, as the kernels take them.
Order channels_last(Index rank);

/// Applies a function of an image [height, width, channels] to each that a row holds. A signal is
/// an image one high.
Activation for_each_image(const Activation& input,
                          const std::function<Value(const Value&)>& function);

}  // namespace dubito::onnx
