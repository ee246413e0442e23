#include "data/shifts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/shape.h"
#include "kernels/table.h"

namespace dubito {
namespace {

std::vector<float> as_floats(const Tensor& tensor) {
  const auto copy = [](const auto all) { return std::vector<float>(all.begin(), all.end()); };
  if (tensor.type() == ElementType::uint8) return copy(tensor.values<std::uint8_t>());
  return tensor.type() == ElementType::float32 ? copy(tensor.values<float>())
                                               : copy(tensor.values<double>());
}

/// Replaces each value by change(value, standard normal noise, its position in the row).
template <class Change>
Tensor with_noise(const Tensor& tensor, Key key, Index first_row, const Change& change) {
  std::vector<float> values = as_floats(tensor);
  const Index size = element_count(without_first_axis(tensor.shape()));
  std::vector<float> noise(size);
  for (Index row = 0; row < tensor.shape().front(); ++row) {
    kernels::table<float>().normal(key.with(first_row + row), noise.data(), size);
    float* own = &values[row * size];
    for (Index i = 0; i < size; ++i) own[i] = change(own[i], noise[i], i);
  }
  return {tensor.shape(), std::move(values)};
}

/// One of the four source pixels that a turned pixel blends.
struct Tap {
  Index pixel = 0;
  float weight = 0;
};

std::vector<std::array<Tap, 4>> rotation_taps(Index height, Index width, double degrees) {
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double middle_y = static_cast<double>(height - 1) / 2;
  const double middle_x = static_cast<double>(width - 1) / 2;
  std::vector<std::array<Tap, 4>> taps(height * width);
  for (Index pixel = 0; pixel < height * width; ++pixel) {
    const auto [line, place] = std::div(pixel, width);
    const double down = static_cast<double>(line) - middle_y;
    const double across = static_cast<double>(place) - middle_x;
    const double y = middle_y + cosine * down + sine * across;
    const double x = middle_x - sine * down + cosine * across;
    for (int corner = 0; corner < 4; ++corner) {
      const double top = std::floor(y) + (corner < 2 ? 0 : 1);
      const double left = std::floor(x) + corner % 2;
      if (top < 0 || top >= height || left < 0 || left >= width) continue;
      taps[pixel][corner] = {
          static_cast<Index>(top * width + left),
          static_cast<float>((1 - std::abs(y - top)) * (1 - std::abs(x - left)))};
    }
  }
  return taps;
}

}  // namespace

std::vector<double> severities(Shift shift) {
  const int steps = shift == Shift::noise ? 12 : 24;
  const double greatest = shift == Shift::noise ? 1 : 180;
  std::vector<double> levels;
  for (int step = 0; step <= steps; ++step) levels.push_back(greatest * step / steps);
  return levels;
}

PixelRange pixel_range(const std::vector<Tensor>& images) {
  PixelRange found{std::numeric_limits<double>::max(), std::numeric_limits<double>::lowest()};
  for (const Tensor& tensor : images) {
    if (tensor.type() == ElementType::uint8) return {};
    for (const double pixel : as_floats(tensor)) {
      found = {std::min(found.black, pixel), std::max(found.white, pixel)};
    }
  }
  if (found.black < 0 || found.white > 255) return found;
  return {.black = 0, .white = found.white <= 1 ? 1.0 : 255.0};
}

Tensor noisy_images(const Tensor& images, PixelRange range, double variance, Key key,
                    Index first_row) {
  const auto black = static_cast<float>(range.black);
  const auto white = static_cast<float>(range.white);
  const auto scale = static_cast<float>(std::sqrt(variance) * (range.white - range.black));
  return with_noise(images, key, first_row, [=](float pixel, float noise, Index /*position*/) {
    return std::min(std::max(pixel + scale * noise, black), white);
  });
}

Tensor noisy_features(const Tensor& features, const std::vector<bool>& is_number, double variance,
                      Key key, Index first_row) {
  const auto scale = static_cast<float>(std::sqrt(variance));
  return with_noise(features, key, first_row, [&](float value, float noise, Index position) {
    return is_number[position % std::ssize(is_number)] ? value + scale * noise : value;
  });
}

Tensor rotated_images(const Tensor& images, PixelRange range, double degrees) {
  const Shape& shape = images.shape();
  const Index channels = shape[3];
  const std::vector<std::array<Tap, 4>> taps = rotation_taps(shape[1], shape[2], degrees);
  const auto black = static_cast<float>(range.black);
  std::vector<float> turned(images.size());
  float* out = turned.data();
  for (Index row = 0; row < shape[0]; ++row) {
    const std::vector<float> image = as_floats(images.rows(row, 1));
    for (const std::array<Tap, 4>& corners : taps) {
      for (Index channel = 0; channel < channels; ++channel) {
        float sum = black;
        for (const auto [pixel, weight] : corners) {
          sum += weight * (image[pixel * channels + channel] - black);
        }
        *out++ = sum;
      }
    }
  }
  return {shape, std::move(turned)};
}

}  // namespace dubito
