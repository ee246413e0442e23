#pragma once

#include <algorithm>

#include "support/npz_bytes.h"

namespace dubito {

/// An .npz file of 8 x 8 images, each a bright bar on a dim ground. Class 0 lies across, class 1
/// stands upright, and class 2 runs down to the right. With noise, each row has more than the last.
inline std::string bar_images(Index rows, std::string_view part, bool with_noise = false) {
  std::string pixels;
  std::vector<double> labels;
  for (Index row = 0; row < rows; ++row) {
    const Key key = Key().with(part).with(row);
    const auto place = static_cast<Index>(2 + 4 * key.uniform());
    const double noise = 8 + (with_noise ? 400.0 * row / rows : 0);
    for (Index i = 0; i < 64; ++i) {
      const std::array positions{i / 8, i % 8, i / 8 - i % 8 + 4};
      const double value =
          (positions[row % 3] == place ? 200 : 50) + noise * sample_normal(key.with(i));
      pixels += static_cast<char>(static_cast<int>(std::clamp(value, 0.0, 255.0)));
    }
    labels.push_back(static_cast<double>(row % 3));
  }
  return npz_bytes(
      {{"x", npy_bytes("|u1", {rows, 8, 8}, pixels)}, {"y", npy_doubles({rows}, labels)}});
}

}  // namespace dubito
