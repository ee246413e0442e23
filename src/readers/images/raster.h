#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "dubito/tensor.h"

/// What the decoders of pictures share.
namespace dubito {

/// Samples in the order in which the file stores them.
struct Raster {
  Index height = 0;
  Index width = 0;
  Index channels = 0;   ///< Grey or RGB, and then any alpha.
  bool deep = false;    ///< A sample is two bytes, the high one first.
  int orientation = 1;  ///< As Exif numbers them.
  std::vector<std::uint8_t> samples{};

  [[nodiscard]] Index row_bytes() const { return width * channels * (deep ? 2 : 1); }

  /// Throws if there are too many pixels.
  void check_size() const;

  /// Makes room for the samples.
  void allocate();
};

// With `least_side` 0, these read only the header. Else they may shrink the picture, if that is
// quick and leaves both its sides at least that long.
Raster decode_png(std::span<const std::byte> bytes, Index least_side);
Raster decode_jpeg(std::span<const std::byte> bytes, Index least_side);

}  // namespace dubito
