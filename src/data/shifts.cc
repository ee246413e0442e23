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

/// One of the four source pixels that a moved pixel blends.
struct Tap {
  Index pixel = 0;
  float weight = 0;
};

struct Motion {
  double degrees = 0;
  double zoom = 1;
  double right = 0;  ///< In pixels.
};

std::vector<std::array<Tap, 4>> taps_of(Index height, Index width, const Motion& motion) {
  const double sine = std::sin(motion.degrees * std::numbers::pi / 180) / motion.zoom;
  const double cosine = std::cos(motion.degrees * std::numbers::pi / 180) / motion.zoom;
  const double middle_y = static_cast<double>(height - 1) / 2;
  const double middle_x = static_cast<double>(width - 1) / 2;
  std::vector<std::array<Tap, 4>> taps(height * width);
  for (Index pixel = 0; pixel < height * width; ++pixel) {
    const auto [line, place] = std::div(pixel, width);
    const double down = static_cast<double>(line) - middle_y;
    const double across = static_cast<double>(place) - middle_x - motion.right;
    const double y = middle_y + cosine * down + sine * across;
    const double x = middle_x - sine * down + cosine * across;
    if (!(y > -1 && y < height && x > -1 && x < width)) continue;
    const Index above = static_cast<Index>(y) - (y < 0 ? 1 : 0);
    const Index before = static_cast<Index>(x) - (x < 0 ? 1 : 0);
    for (int corner = 0; corner < 4; ++corner) {
      const Index top = above + corner / 2;
      const Index left = before + corner % 2;
      if (top < 0 || top >= height || left < 0 || left >= width) continue;
      taps[pixel][corner] = {top * width + left, static_cast<float>((1 - std::abs(y - top)) *
                                                                    (1 - std::abs(x - left)))};
    }
  }
  return taps;
}

Tensor moved_images(const Tensor& images, PixelRange range, const Motion& motion) {
  const Shape& shape = images.shape();
  const Index channels = shape[3];
  const std::vector<std::array<Tap, 4>> taps = taps_of(shape[1], shape[2], motion);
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

/// Blurs along an axis of `length`, whose entries are `inner` apart.
void blur_along(std::vector<float>& values, Index length, Index inner, double deviation) {
  const auto reach = static_cast<Index>(std::ceil(3 * deviation));
  std::vector<float> weights;
  for (Index k = -reach; k <= reach; ++k)
    weights.push_back(
        static_cast<float>(std::exp(-std::pow(static_cast<double>(k) / deviation, 2) / 2)));
  const std::vector<float> source = values;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index place = i / inner % length;
    float sum = 0;
    float total = 0;
    for (Index k = std::max(-reach, -place); k <= std::min(reach, length - 1 - place); ++k) {
      sum += weights[k + reach] * source[i + k * inner];
      total += weights[k + reach];
    }
    values[i] = sum / total;
  }
}

struct SeverityGrid {
  double greatest;
  int steps;
};

/// In the order of Shift.
constexpr auto severity_grids = std::to_array<SeverityGrid>(
    {{1, 12}, {180, 24}, {3, 12}, {0.96, 12}, {0.5, 10}, {99, 11}, {0.9, 9}, {4, 8}});

}  // namespace

std::vector<double> severities(Shift shift) {
  const auto [greatest, steps] = severity_grids.at(static_cast<std::size_t>(shift));
  std::vector<double> levels;
  for (int step = 0; step <= steps; ++step) levels.push_back(greatest * step / steps);
  return levels;
}

std::vector<float> as_floats(const Tensor& tensor) {
  const auto copy = [](const auto all) { return std::vector<float>(all.begin(), all.end()); };
  if (tensor.type() == ElementType::uint8) return copy(tensor.values<std::uint8_t>());
  return tensor.type() == ElementType::float32 ? copy(tensor.values<float>())
                                               : copy(tensor.values<double>());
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
  return {.black = 0, .white = found.white > 100 ? 255 : std::max(found.white, 1.0)};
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

Tensor moved_features(const Tensor& features, const std::vector<bool>& is_number, double distance,
                      Key key) {
  std::vector<float> values = as_floats(features);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t feature = i % is_number.size();
    if (is_number[feature])
      values[i] += static_cast<float>(key.with(feature).uniform() < 0.5 ? -distance : distance);
  }
  return {features.shape(), std::move(values)};
}

Tensor rotated_images(const Tensor& images, PixelRange range, double degrees) {
  return moved_images(images, range, {.degrees = degrees});
}

Tensor zoomed_images(const Tensor& images, PixelRange range, double factor) {
  return moved_images(images, range, {.zoom = factor});
}

Tensor translated_images(const Tensor& images, PixelRange range, double share) {
  return moved_images(images, range,
                      {.right = std::round(share * static_cast<double>(images.shape()[2]))});
}

Tensor blurred_images(const Tensor& images, double deviation) {
  const Shape& shape = images.shape();
  std::vector<float> values = as_floats(images);
  if (deviation > 0) {
    blur_along(values, shape[1], shape[2] * shape[3], deviation);
    blur_along(values, shape[2], shape[3], deviation);
  }
  return {shape, std::move(values)};
}

Tensor faded_images(const Tensor& images, double share) {
  const Shape& shape = images.shape();
  const Index pixels = shape[1] * shape[2];
  std::vector<float> values = as_floats(images);
  for (Index plane = 0; plane < shape[0] * shape[3]; ++plane) {
    float* first = &values[plane / shape[3] * pixels * shape[3] + plane % shape[3]];
    double mean = 0;
    for (Index i = 0; i < pixels; ++i) mean += first[i * shape[3]] / static_cast<double>(pixels);
    for (Index i = 0; i < pixels; ++i)
      first[i * shape[3]] += static_cast<float>(share * (mean - first[i * shape[3]]));
  }
  return {shape, std::move(values)};
}

}  // namespace dubito
