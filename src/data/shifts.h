#pragma once

#include <vector>

#include "core/key.h"
#include "core/words.h"
#include "dubito/tensor.h"

/// Corruptions of test rows, on the grids of Seedat and Kanan (2019). Results are float32.
namespace dubito {

enum class Shift { noise, rotation };

inline WordTable<Shift> words_of(Shift /*any*/) {
  return {{"noise", Shift::noise}, {"rotation", Shift::rotation}};
}

/// Variances from 0 to 1 in 13 levels, or 0 to 180 degrees by 7.5.
std::vector<double> severities(Shift shift);

/// The values of black and white.
struct PixelRange {
  double black = 0;
  double white = 255;
};

/// 0 to 255 for bytes. Other pixels get the first of 0 to 1 and 0 to 255 that holds them all, and
/// else their own least and greatest.
PixelRange pixel_range(const std::vector<Tensor>& images);

// A row's noise depends on the key and its number alone, counting from `first_row`.

/// The variance is on a scale from 0 for black to 1 for white, beyond which pixels are clipped.
Tensor noisy_images(const Tensor& images, PixelRange range, double variance, Key key,
                    Index first_row);

/// Only the features, along the last axis, that `is_number` marks get noise.
Tensor noisy_features(const Tensor& features, const std::vector<bool>& is_number, double variance,
                      Key key, Index first_row);

/// Turns [rows, height, width, channels] anticlockwise about the centre, interpolating
/// bilinearly, with black outside.
Tensor rotated_images(const Tensor& images, PixelRange range, double degrees);

}  // namespace dubito
