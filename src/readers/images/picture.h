#pragma once

#include <cstddef>
#include <span>

#include "dubito/tensor.h"

/// One PNG or JPEG file, known by its content. A fault is an InputError that does not name it.
namespace dubito {

struct PictureHeader {
  // As a viewer shows it.
  Index height = 0;
  Index width = 0;

  bool colour = false;
  bool deep = false;  ///< It has 16 bits a channel.
};

PictureHeader read_picture_header(std::span<const std::byte> bytes);

/// Fills `pixels`, of `shape` [height, width, 1 or 3], on the scale 0 to 255. They are whole
/// numbers unless the picture is deep. docs/data.md defines the conversion, on which saved
/// models depend. `crop` is as Encoding's.
void read_picture(std::span<const std::byte> bytes, const Shape& shape, std::span<float> pixels,
                  double crop = 0);

struct Raster;

/// The same for one that is decoded already.
void resize_raster(const Raster& raster, const Shape& shape, std::span<float> pixels, double crop);

}  // namespace dubito
