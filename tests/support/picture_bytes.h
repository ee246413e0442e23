#pragma once

#include <png.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// clang-format off
#include <jpeglib.h>  // It needs <cstdio> before it.
// clang-format on

namespace dubito {

struct PngStyle {
  int colour_type = PNG_COLOR_TYPE_GRAY;
  int depth = 8;
  bool interlaced = false;
  std::vector<png_color> palette{};
};

/// `samples` are the rows as PNG packs them.
inline std::string png_bytes(int height, int width, std::vector<std::uint8_t> samples,
                             const PngStyle& style = {}) {
  std::string bytes;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp self, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(self))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, nullptr);
  png_set_IHDR(png, info, width, height, style.depth, style.colour_type, style.interlaced ? 1 : 0,
               0, 0);
  if (!style.palette.empty()) {
    png_set_PLTE(png, info, style.palette.data(), static_cast<int>(style.palette.size()));
  }
  std::vector<png_bytep> rows(height);
  for (int row = 0; row < height; ++row) rows[row] = &samples[row * samples.size() / height];
  png_set_rows(png, info, rows.data());
  png_write_png(png, info, PNG_TRANSFORM_IDENTITY, nullptr);
  png_destroy_write_struct(&png, &info);
  return bytes;
}

/// Grey, RGB or CMYK, by the number of samples. `exif` is the whole of an APP1 marker.
inline std::string jpeg_bytes(int height, int width, std::vector<std::uint8_t> samples,
                              const std::string& exif = "", bool progressive = false) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  const int channels = static_cast<int>(samples.size()) / height / width;
  jpeg.image_height = height;
  jpeg.image_width = width;
  jpeg.input_components = channels;
  jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  if (!exif.empty()) {
    jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                      exif.size());
  }
  for (int row = 0; row < height; ++row) {
    JSAMPROW start = &samples[row * samples.size() / height];
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(buffer, buffer + size);
  std::free(buffer);
  return bytes;
}

/// An APP1 marker with one tag.
inline std::string exif_with_orientation(char orientation, bool little_endian = false) {
  using namespace std::string_literals;
  std::string marker = little_endian
                           ? "Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0?\0\0\0"s
                           : "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0?\0\0"s;
  marker[marker.find('?')] = orientation;
  return marker;
}

}  // namespace dubito
