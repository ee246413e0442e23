#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "posterior/contents.h"

/// A picture of any size as a row of inputs, made as the predict command makes it of a file.
namespace dubito {

/// `bytes` are those of a PNG or JPEG file. Throws InputError, and leaves `row` alone, if they are
/// not or if the model takes no pictures.
void read_picture_row(const PosteriorContents& posterior, std::span<const std::byte> bytes,
                      double* row);

/// Bytes that the caller has decoded: grey or RGB, and then any alpha.
struct DecodedPixels {
  const std::uint8_t* first;
  std::size_t height;
  std::size_t width;
  std::size_t channels;
  std::size_t stride;  ///< Bytes from one line to the next, or 0 if they follow each other.
};

void read_pixels_row(const PosteriorContents& posterior, const DecodedPixels& pixels, double* row);

}  // namespace dubito
