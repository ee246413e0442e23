#include "readers/images/picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "core/fail.h"
#include "core/system/resources.h"
#include "readers/images/raster.h"

namespace dubito {
namespace {

Raster decode(std::span<const std::byte> bytes, Index least_side) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  if (text.starts_with("\x89PNG")) return decode_png(bytes, least_side);
  if (text.starts_with("\xff\xd8")) return decode_jpeg(bytes, least_side);
  fail("it is {}.", bytes.empty() ? "empty" : "neither a PNG nor a JPEG file, whatever its name");
}

bool is_transposed(const Raster& raster) { return raster.orientation >= 5; }

/// The weights of the old pixels, from `first` on, that make one new pixel.
struct Taps {
  Index first = 0;
  std::vector<float> weights{};
};

/// The middle `share` of `from` pixels as `to`, by a triangle filter or Keys's cubic. Either widens
/// when shrinking, so that every old pixel counts.
std::vector<Taps> axis_filter(Index from, Index to, bool reversed, double share, bool is_cubic) {
  const double step = static_cast<double>(from) * share / static_cast<double>(to);
  const double widening = std::max(step, 1.0);
  const double reach = is_cubic ? 2 * widening : widening;
  const double start = static_cast<double>(from) * (1 - share) / 2;
  std::vector<Taps> filter(to);
  for (Index i = 0; i < to; ++i) {
    const double centre = start + (static_cast<double>(i) + 0.5) * step - 0.5;
    auto& [first, weights] = filter[reversed ? to - 1 - i : i];
    first = std::max<Index>(std::llround(std::floor(centre - reach)) + 1, 0);
    float sum = 0;
    for (Index k = first; k < from && k < centre + reach; ++k) {
      const double d = std::abs(k - centre) / widening;
      const double cubic = d < 1 ? (1.5 * d - 2.5) * d * d + 1 : ((2.5 - 0.5 * d) * d - 4) * d + 2;
      weights.push_back(static_cast<float>(is_cubic ? cubic : 1 - d));
      sum += weights.back();
    }
    for (float& weight : weights) weight /= sum;
  }
  return filter;
}

/// One row on the scale 0 to 255, laid over white, as [width, channels].
void convert_row(const Raster& raster, Index row, Index channels, std::span<float> out) {
  const std::uint8_t* bytes = &raster.samples[row * raster.row_bytes()];
  const auto sample = [&](Index i) {
    return raster.deep ? static_cast<float>(256 * bytes[2 * i] + bytes[2 * i + 1]) / 257
                       : static_cast<float>(bytes[i]);
  };
  const Index stored = raster.channels;
  for (Index x = 0; x < raster.width; ++x) {
    std::array<float, 3> rgb{};
    for (Index k = 0; k < 3; ++k) rgb[k] = sample(x * stored + (stored >= 3 ? k : 0));
    // The luma of ITU-R BT.601.
    if (channels == 1 && stored >= 3) rgb[0] = 0.299F * rgb[0] + 0.587F * rgb[1] + 0.114F * rgb[2];
    const float opacity = stored % 2 == 0 ? sample(x * stored + stored - 1) / 255 : 1;
    for (Index k = 0; k < channels; ++k) {
      out[x * channels + k] = opacity * rgb[k] + (1 - opacity) * 255;
    }
  }
}

float weighted_sum(const Taps& taps, const float* values, Index stride) {
  float sum = 0;
  for (Index k = taps.first; const float weight : taps.weights)
    sum += weight * values[k++ * stride];
  return sum;
}

}  // namespace

void Raster::check_size() const {
  constexpr Index most_pixels = 250'000'000;
  if (height * width > most_pixels) {
    fail("it has {} x {} pixels, but the limit is 250 million.", height, width);
  }
}

void Raster::allocate() {
  require_memory(static_cast<double>(height * row_bytes()), "decoding it", "");
  samples.resize(height * row_bytes());
}

PictureHeader read_picture_header(std::span<const std::byte> bytes) {
  Raster raster = decode(bytes, 0);
  if (is_transposed(raster)) std::swap(raster.height, raster.width);
  return {raster.height, raster.width, raster.channels >= 3, raster.deep};
}

void read_picture(std::span<const std::byte> bytes, const Shape& shape, std::span<float> pixels,
                  double crop) {
  resize_raster(decode(bytes, 4 * std::max(shape[0], shape[1])), shape, pixels, crop);
}

void resize_raster(const Raster& raster, const Shape& shape, std::span<float> pixels, double crop) {
  // It is resized as it is stored. Reversed filters and swapped strides then stand it upright.
  const int turn = raster.orientation;
  const bool transposed = is_transposed(raster);
  const Index height = shape[transposed ? 1 : 0];
  const Index width = shape[transposed ? 0 : 1];
  const Index channels = shape[2];
  const double tall = static_cast<double>(height) / static_cast<double>(raster.height);
  const double wide = static_cast<double>(width) / static_cast<double>(raster.width);
  const auto share_of = [&](double own) {
    return crop > 0 ? crop * own / std::max(tall, wide) : 1;
  };
  const std::vector<Taps> down =
      axis_filter(raster.height, height, turn == 3 || turn == 4 || turn == 6 || turn == 7,
                  share_of(tall), crop > 0);
  const std::vector<Taps> across =
      axis_filter(raster.width, width, turn == 2 || turn == 3 || turn == 7 || turn == 8,
                  share_of(wide), crop > 0);

  std::vector<float> row(raster.width * channels);
  std::vector<float> narrowed(raster.height * width * channels);
  for (Index y = 0; y < raster.height; ++y) {
    convert_row(raster, y, channels, row);
    for (Index i = 0; i < width * channels; ++i) {
      narrowed[y * width * channels + i] =
          weighted_sum(across[i / channels], &row[i % channels], channels);
    }
  }
  for (Index y = 0; y < height; ++y) {
    for (Index i = 0; i < width * channels; ++i) {
      float value = weighted_sum(down[y], &narrowed[i], width * channels);
      if (crop > 0) value = std::clamp(value, 0.0F, 255.0F);  // A cubic overshoots.
      const Index x = i / channels;
      pixels[(transposed ? x * height + y : y * width + x) * channels + i % channels] =
          raster.deep ? value : std::round(value);
    }
  }
}

}  // namespace dubito
