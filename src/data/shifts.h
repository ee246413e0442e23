#pragma once

#include <vector>

#include "core/key.h"
#include "core/words.h"
#include "dubito/tensor.h"

/// Corruptions of test rows, noise and rotation on the grids of Seedat and Kanan (2019). Results
/// are float32.
namespace dubito {

/// Those of images come before those of tables. Noise is of both.
enum class Shift { noise, rotation, blur, contrast, translation, jpeg, missing, moved };

inline WordTable<Shift> words_of(Shift /*any*/) {
  using enum Shift;
  return {{"noise", noise},
          {"rotation", rotation},
          {"blur", blur},
          {"contrast", contrast},
          {"translation", translation},
          {"jpeg", jpeg},
          {"missing", missing},
          {"moved", moved}};
}

/// Evenly spaced from 0, which changes nothing.
std::vector<double> severities(Shift shift);

std::vector<float> as_floats(const Tensor& tensor);

/// The values of black and white.
struct PixelRange {
  double black = 0;
  double white = 255;
};

/// 0 to 255 for bytes, and for other pixels that lie within that and pass 100. Smaller ones run
/// from 0 to their greatest, and at least to 1. Any others get their own least and greatest.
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

// Likewise.
Tensor zoomed_images(const Tensor& images, PixelRange range, double factor);
Tensor translated_images(const Tensor& images, PixelRange range, double share);  ///< To the right.

/// By a Gaussian of that standard deviation in pixels, cut off at the edges.
Tensor blurred_images(const Tensor& images, double deviation);

/// Moves each pixel that share of the way to its channel's mean.
Tensor faded_images(const Tensor& images, double share);

/// Adds `distance` to each feature that `is_number` marks, or takes it away, as the key says.
Tensor moved_features(const Tensor& features, const std::vector<bool>& is_number, double distance,
                      Key key);

}  // namespace dubito
