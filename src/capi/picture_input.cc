#include "capi/picture_input.h"

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "core/shape.h"
#include "readers/images/picture.h"
#include "readers/images/raster.h"

namespace dubito {
namespace {

const Encoding& picture_encoding(const PosteriorContents& posterior) {
  if (!posterior.encoding || posterior.encoding->kind != Encoding::Kind::images)
    fail("the model was not fitted on images, so it takes no picture.");
  const Shape& shape = posterior.encoding->image_shape;
  if (shape[2] != 1 && shape[2] != 3) {
    fail("the model takes images of {} channels, but a picture has 1 or 3. Fill the row yourself.",
         shape[2]);
  }
  return *posterior.encoding;
}

Raster raster_of(const DecodedPixels& pixels) {
  constexpr std::size_t longest_side = 1'000'000;  // As libpng's.
  const auto& [first, height, width, channels, stride] = pixels;
  if (std::min(height, width) < 1 || std::max(height, width) > longest_side)
    fail("it has {} x {} pixels, but each side must be from 1 to a million.", height, width);
  if (channels < 1 || channels > 4) fail("it has {} channels, but must have 1 to 4.", channels);
  const std::size_t line = width * channels;
  if (stride != 0 && stride < line)
    fail("its stride is {}, but a line has {} bytes.", stride, line);

  Raster raster{.height = static_cast<Index>(height),
                .width = static_cast<Index>(width),
                .channels = static_cast<Index>(channels)};
  raster.check_size();
  raster.allocate();
  for (std::size_t y = 0; y < height; ++y)
    std::copy_n(first + y * std::max(stride, line), line, &raster.samples[y * line]);
  return raster;
}

template <class Read>
void fill_picture_row(const PosteriorContents& posterior, double* row, const Read& read) {
  const Encoding& encoding = picture_encoding(posterior);
  std::vector<float> numbers(element_count(encoding.image_shape));
  try {
    read(encoding, numbers);
  } catch (const InputError& error) {
    fail("the picture cannot be read: {}", error.what());
  }
  std::ranges::copy(numbers, row);
}

}  // namespace

void read_picture_row(const PosteriorContents& posterior, std::span<const std::byte> bytes,
                      double* row) {
  fill_picture_row(posterior, row, [&](const Encoding& encoding, std::span<float> numbers) {
    read_picture(bytes, encoding.image_shape, numbers, encoding.crop);
  });
}

void read_pixels_row(const PosteriorContents& posterior, const DecodedPixels& pixels, double* row) {
  fill_picture_row(posterior, row, [&](const Encoding& encoding, std::span<float> numbers) {
    resize_raster(raster_of(pixels), encoding.image_shape, numbers, encoding.crop);
  });
}

}  // namespace dubito
