#pragma once

#include "dubito/tensor.h"

namespace dubito::kernels {

/// A window that slides over an image [height][width][channels].
struct Window {
  Index height = 1;
  Index width = 1;
  Index channels = 1;
  Index kernel_height = 1;
  Index kernel_width = 1;
  Index stride_down = 1;
  Index stride_across = 1;
  Index padding_down = 0;  ///< On both sides.
  Index padding_across = 0;

  [[nodiscard]] Index out_height() const {
    return (height + 2 * padding_down - kernel_height) / stride_down + 1;
  }
  [[nodiscard]] Index out_width() const {
    return (width + 2 * padding_across - kernel_width) / stride_across + 1;
  }
  [[nodiscard]] Index taps() const { return kernel_height * kernel_width * channels; }
  [[nodiscard]] Index padded_size() const {
    return (height + 2 * padding_down) * (width + 2 * padding_across) * channels;
  }
};

/// A convolution with weights [kernel_height][kernel_width][channels][filters].
struct Convolution {
  Window window;
  Index filters = 1;
  bool relu = false;

  /// Max pooling over 2 x 2 blocks follows, dropping an odd last line or column.
  bool pool = false;

  [[nodiscard]] Index out_height() const { return window.out_height() / (pool ? 2 : 1); }
  [[nodiscard]] Index out_width() const { return window.out_width() / (pool ? 2 : 1); }
  [[nodiscard]] Index out_size() const { return out_height() * out_width() * filters; }
};

/// A product with weights [inputs][outputs].
struct Dense {
  Index inputs = 1;
  Index outputs = 1;
  bool relu = false;
  bool starts_sum = false;  ///< The parameter gradient replaces `total`, instead of adding to it.

  /// A call makes only one of so many shares of its result, so that threads can take one each.
  /// The numbers do not depend on how many there are.
  Index shares = 1;
  Index share = 0;
};

}  // namespace dubito::kernels
