#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "core/fail.h"
#include "core/text.h"
#include "readers/images/exif.h"
#include "readers/images/raster.h"

namespace dubito {
namespace {

/// libpng's simplified interface would take 16-bit samples for linear light, and change them.
class PngReader {
 public:
  explicit PngReader(std::span<const std::byte> bytes)
      : unread_(bytes),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error,
                                    [](png_structp /*png*/, png_const_charp /*warning*/) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ != nullptr) return;
    png_destroy_read_struct(&png_, nullptr, nullptr);
    throw std::bad_alloc();
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Raster read_header() {
    attempt([&] {
      png_set_read_fn(png_, this, on_read);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
      png_set_expand(png_);  // Palettes, depths under 8 bits and a transparent colour.
      passes_ = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    return {.height = png_get_image_height(png_, info_),
            .width = png_get_image_width(png_, info_),
            .channels = png_get_channels(png_, info_),
            .deep = png_get_bit_depth(png_, info_) == 16};
  }

  void read_samples(Raster& raster) {
    // A damaged header must not claim the memory. Deflate shrinks data at most 1032 times.
    if (raster.height * raster.width / 8 > 1032 * std::ssize(unread_)) fail("it is cut short.");
    raster.allocate();
    attempt([&] {
      for (Index row = 0; row < passes_ * raster.height; ++row) {
        png_read_row(png_, &raster.samples[row % raster.height * raster.row_bytes()], nullptr);
      }
    });
  }

 private:
  /// libpng jumps out of `calls`, which must therefore hold nothing that has a destructor.
  template <class Calls>
  void attempt(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) fail("it is damaged ({}).", printable(error_.data()));
    calls();
  }

  [[noreturn]] static void on_error(png_structp png, png_const_charp message) {
    auto& error = static_cast<PngReader*>(png_get_error_ptr(png))->error_;
    std::snprintf(error.data(), error.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep out, std::size_t size) {
    auto& unread = static_cast<PngReader*>(png_get_io_ptr(png))->unread_;
    if (size > unread.size()) png_error(png, "cut short");
    std::memcpy(out, unread.data(), size);
    unread = unread.subspan(size);
  }

  std::span<const std::byte> unread_;
  std::array<char, 200> error_{};
  png_structp png_;
  png_infop info_;
  Index passes_ = 1;
};

/// The data of the eXIf chunk, or nothing. It may follow the pixels, where libpng would reach it
/// only by unpacking them.
std::string_view exif_chunk(std::span<const std::byte> bytes) {
  constexpr std::size_t signature = 8;
  constexpr std::size_t frame = 12;  // A chunk's length and type, and after its data a CRC.
  std::string_view rest(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  rest.remove_prefix(signature);
  while (rest.size() >= frame) {
    const std::size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(rest.data()));
    const std::string_view type = rest.substr(4, 4);
    if (type == "IEND" || length > rest.size() - frame) break;
    if (type == "eXIf") return rest.substr(8, length);
    rest.remove_prefix(frame + length);
  }
  return {};
}

}  // namespace

Raster decode_png(std::span<const std::byte> bytes, Index least_side) {
  PngReader reader(bytes);
  Raster raster = reader.read_header();
  raster.check_size();
  raster.orientation = exif_orientation(exif_chunk(bytes));
  if (least_side > 0) reader.read_samples(raster);
  return raster;
}

}  // namespace dubito
