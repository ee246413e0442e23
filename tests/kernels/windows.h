#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "kernels/geometry.h"

namespace dubito::kernels {

/// A pixel of the image under a window, and its place in that window.
struct Covered {
  Index pixel;
  Index place;
};

/// What the window at one line and column of the result covers, in reading order, without padding.
inline std::vector<Covered> covered(const Window& window, Index line, Index column) {
  std::vector<Covered> pixels;
  for (Index i = 0; i < window.kernel_height; ++i) {
    for (Index j = 0; j < window.kernel_width; ++j) {
      const Index down = line * window.stride_down + i - window.padding_down;
      const Index across = column * window.stride_across + j - window.padding_across;
      if (down < 0 || down >= window.height || across < 0 || across >= window.width) continue;
      pixels.push_back({down * window.width + across, i * window.kernel_width + j});
    }
  }
  return pixels;
}

inline Index image_size(const Window& window) {
  return window.height * window.width * window.channels;
}

inline std::string describe(const Window& window) {
  return fmt::format("image {}x{}x{}, kernel {}x{}, stride {}x{}, padding {}x{}", window.height,
                     window.width, window.channels, window.kernel_height, window.kernel_width,
                     window.stride_down, window.stride_across, window.padding_down,
                     window.padding_across);
}

}  // namespace dubito::kernels
