#include "app/evaluate/shifted_rows.h"

#include <algorithm>
#include <cmath>

#include "app/describe.h"
#include "core/fail.h"
#include "encoding/features.h"
#include "readers/images/jpeg_round_trip.h"

namespace dubito {
namespace {

/// Which features are standardised numbers, rather than categories or marks of a missing cell.
std::vector<bool> numeric_features(const Encoding& encoding) {
  std::vector<bool> is_number;
  for (const ColumnEncoding& column : encoding.columns) {
    for (Index i = 0; i < column.feature_count(); ++i)
      is_number.push_back(i == 0 && column.is_quantity());
  }
  is_number.resize(encoding.input_shape().back());
  return is_number;
}

/// Three channels are saved together as RGB, and any other number one by one as grey.
Tensor compressed_images(const Tensor& images, PixelRange range, int quality) {
  const Shape& shape = images.shape();
  const double step = std::max(range.white - range.black, 1e-30) / 255;
  const Index together = shape[3] == 3 ? 3 : 1;
  std::vector<float> values = as_floats(images);
  Raster raster{.height = shape[1], .width = shape[2], .channels = together};
  raster.allocate();
  for (Index row = 0; row < shape[0]; ++row) {
    for (Index first = 0; first < shape[3]; first += together) {
      const auto value = [&](Index i) -> float& {
        return values[(row * shape[1] * shape[2] + i / together) * shape[3] + first + i % together];
      };
      for (Index i = 0; i < std::ssize(raster.samples); ++i) {
        raster.samples[i] = static_cast<std::uint8_t>(
            std::clamp(std::round((value(i) - range.black) / step), 0.0, 255.0));
      }
      for (Index i = 0; const std::uint8_t sample : jpeg_round_trip(raster, quality).samples)
        value(i++) = static_cast<float>(range.black + step * sample);
    }
  }
  return {shape, std::move(values)};
}

/// Each cell but an exposure goes missing with probability `share`.
Tensor with_missing_cells(const Tensor& inputs, const Encoding& encoding, double share, Key key,
                          Index first_row) {
  std::vector<double> gaps;
  gaps.reserve(encoding.columns.size());
  for (const ColumnEncoding& column : encoding.columns)
    gaps.push_back(column.kind == ColumnEncoding::Kind::exposure ? column.median : NAN);
  RowFeatures encoder(encoding);
  std::vector<double> of_gaps(encoder.width());
  encoder.encode(gaps, of_gaps.data());

  std::vector<float> values = as_floats(inputs);
  for (Index row = 0; row < inputs.shape()[0]; ++row) {
    for (Index first = 0; const ColumnEncoding& column : encoding.columns) {
      const Index count = column.feature_count();
      if (key.with(first_row + row).with(first).uniform() < share)
        std::copy_n(of_gaps.begin() + first, count, values.begin() + row * encoder.width() + first);
      first += count;
    }
  }
  return {inputs.shape(), std::move(values)};
}

}  // namespace

void check_shift(Shift shift, const Encoding& encoding) {
  const bool has_images = encoding.kind == Encoding::Kind::images;
  const bool suits = shift == Shift::noise || (shift == Shift::moved && !has_images) ||
                     (shift == Shift::missing && encoding.kind == Encoding::Kind::table) ||
                     (shift < Shift::missing && has_images);
  if (!suits) {
    fail("--shift {} is for {}, but the data is {}. Use --shift noise.", word_for(shift),
         shift < Shift::missing ? "images" : "tables", describe_kind(encoding.kind));
  }
  if (!has_images && shift != Shift::missing &&
      std::ranges::count(numeric_features(encoding), true) == 0) {
    fail("--shift {} is added to numbers, but every column holds categories.", word_for(shift));
  }
}

Tensor shifted_inputs(const Tensor& inputs, const Encoding& encoding, PixelRange range, Shift shift,
                      double severity, Key key, Index first_row) {
  switch (shift) {
    case Shift::noise:
      return encoding.kind == Encoding::Kind::images
                 ? noisy_images(inputs, range, severity, key, first_row)
                 : noisy_features(inputs, numeric_features(encoding), severity, key, first_row);
    case Shift::rotation:
      return rotated_images(inputs, range, severity);
    case Shift::blur:
      return blurred_images(inputs, severity);
    case Shift::contrast:
      return faded_images(inputs, severity);
    case Shift::translation:
      return translated_images(inputs, range, severity);
    case Shift::jpeg:
      return compressed_images(inputs, range, 100 - static_cast<int>(severity));
    case Shift::missing:
      return with_missing_cells(inputs, encoding, severity, key, first_row);
    case Shift::moved:
      break;
  }
  return moved_features(inputs, numeric_features(encoding), severity, key);
}

}  // namespace dubito
