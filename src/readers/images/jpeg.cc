#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>
#include <string_view>

// These need <cstdio> before them, and the first before the second.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "core/fail.h"
#include "core/text.h"
#include "readers/images/exif.h"
#include "readers/images/raster.h"

namespace dubito {
namespace {

/// In place. Such files store each ink inverted, as Adobe's programs write them.
void cmyk_to_rgb(Raster& raster) {
  std::vector<std::uint8_t>& samples = raster.samples;
  for (Index pixel = 0; pixel < raster.height * raster.width; ++pixel) {
    const int black = samples[4 * pixel + 3];
    for (Index k = 0; k < 3; ++k) {
      samples[3 * pixel + k] =
          static_cast<std::uint8_t>((samples[4 * pixel + k] * black + 127) / 255);
    }
  }
  raster.channels = 3;
}

class JpegReader {
 public:
  JpegReader() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Raster read_header(std::span<const std::byte> bytes) {
    attempt([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_save_markers(&jpeg_, JPEG_APP0 + 1, 0xffff);
      jpeg_read_header(&jpeg_, TRUE);
    });
    const int channels = jpeg_.num_components;
    if (channels != 1 && channels != 3 && channels != 4) fail("it has {} channels.", channels);
    Raster raster{.height = jpeg_.image_height, .width = jpeg_.image_width, .channels = channels};
    for (const auto* marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view text(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (text.starts_with(exif_prefix)) raster.orientation = exif_orientation(text);
    }
    return raster;
  }

  void read_samples(Raster& raster, Index least_side) {
    const Index side = std::min(raster.height, raster.width);
    jpeg_.scale_num = jpeg_.scale_denom = 1;
    while (jpeg_.scale_denom < 8 && side / (2 * Index{jpeg_.scale_denom}) >= least_side) {
      jpeg_.scale_denom *= 2;
    }
    attempt([&] { jpeg_start_decompress(&jpeg_); });
    raster.height = jpeg_.output_height;
    raster.width = jpeg_.output_width;
    raster.allocate();
    attempt([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = &raster.samples[jpeg_.output_scanline * raster.row_bytes()];
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    if (raster.channels == 4) cmyk_to_rgb(raster);
  }

 private:
  /// libjpeg jumps out of `calls`, which must therefore hold nothing that has a destructor.
  template <class Calls>
  void attempt(const Calls& calls) {
    if (setjmp(jump_) != 0) fail("it is damaged ({}).", printable(error_.data()));
    calls();
  }

  [[noreturn]] static void on_error(j_common_ptr jpeg) {
    auto& reader = *static_cast<JpegReader*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, reader.error_.data());
    std::longjmp(reader.jump_, 1);
  }

  /// Where pixels are lost, libjpeg only warns, and makes some up.
  static void on_message(j_common_ptr jpeg, int level) {
    constexpr std::array harmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_ADOBE_XFORM,
                                  JWRN_NOT_SEQUENTIAL};
    if (level < 0 && std::ranges::count(harmless, jpeg->err->msg_code) == 0) on_error(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf jump_{};
  std::array<char, JMSG_LENGTH_MAX> error_{};
};

}  // namespace

Raster decode_jpeg(std::span<const std::byte> bytes, Index least_side) {
  JpegReader reader;
  Raster raster = reader.read_header(bytes);
  raster.check_size();
  if (least_side > 0) reader.read_samples(raster, least_side);
  return raster;
}

}  // namespace dubito
