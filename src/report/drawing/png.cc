#include "report/drawing/png.h"

#include <zlib.h>

#include <algorithm>
#include <new>

namespace dubito {
namespace {

std::string big_endian(std::uint32_t value) {
  std::string bytes;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(value >> shift);
  return bytes;
}

const Bytef* bytes_of(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body + big_endian(crc32_z(0, bytes_of(body), body.size()));
}

std::string deflated(const std::string& bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  // With room for the bound, only memory can run out.
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, bytes_of(bytes), bytes.size()) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  packed.resize(size);
  return packed;
}

}  // namespace

std::string png_file(const Shape& shape, std::span<const std::uint8_t> pixels) {
  const Index height = shape[0];
  const Index width = shape[1];
  const Index channels = shape[2];
  std::string lines;
  for (Index y = 0; y < height; ++y) {
    const auto line = pixels.subspan(y * width * channels, width * channels);
    lines += '\0';  // No filter.
    lines.append(line.begin(), line.end());
  }
  const char bit_depth = 8;
  const char colour_type = channels == 3 ? 2 : 0;
  const std::string header =
      big_endian(width) + big_endian(height) + std::string{bit_depth, colour_type, 0, 0, 0};
  return "\x89PNG\r\n\x1A\n" + chunk("IHDR", header) + chunk("IDAT", deflated(lines)) +
         chunk("IEND", "");
}

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t start = 0; start < bytes.size(); start += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - start);
    unsigned group = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      group = group << 8U | (i < count ? static_cast<unsigned char>(bytes[start + i]) : 0U);
    }
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= count ? digits[group >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

}  // namespace dubito
