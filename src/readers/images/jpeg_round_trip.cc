#include "readers/images/jpeg_round_trip.h"

#include <cstdio>
#include <cstdlib>
#include <memory>

// This needs <cstdio> before it.
#include <jpeglib.h>

#include "core/fail.h"

namespace dubito {

Raster jpeg_round_trip(const Raster& raster, int quality) {
  // libjpeg ends the program on an error, and in memory only the size can cause one.
  if (std::max(raster.height, raster.width) > JPEG_MAX_DIMENSION)
    fail("a JPEG has at most {} pixels a side.", JPEG_MAX_DIMENSION);
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_height = static_cast<JDIMENSION>(raster.height);
  jpeg.image_width = static_cast<JDIMENSION>(raster.width);
  jpeg.input_components = static_cast<int>(raster.channels);
  jpeg.in_color_space = raster.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  while (jpeg.next_scanline < jpeg.image_height) {
    auto* row = const_cast<JSAMPROW>(&raster.samples[jpeg.next_scanline * raster.row_bytes()]);
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(bytes, std::free);
  return decode_jpeg(std::as_bytes(std::span(bytes, size)), std::max(raster.height, raster.width));
}

}  // namespace dubito
