// PNG and JPEG with its Exif, IDX and CIFAR-10, told apart by their first byte.

#include <vector>

#include "harness.h"
#include "readers/images/cifar.h"
#include "readers/images/idx.h"
#include "readers/images/picture.h"

namespace dubito {

void consume(std::string_view bytes) {
  if (bytes.starts_with('\x89') || bytes.starts_with('\xff')) {
    const PictureHeader header = read_picture_header(std::as_bytes(std::span(bytes)));
    if (header.height * header.width > 100'000) return;
    const Index channels = bytes.size() % 2 == 0 ? 1 : 3;
    std::vector<float> pixels(channels * 3 * 5);
    read_picture(std::as_bytes(std::span(bytes)), {3, 5, channels}, pixels);
    return;
  }
  const std::filesystem::path path = scratch().write("images.gz", bytes);
  if (bytes.starts_with('\0')) {
    read_idx(path, bytes.size() % 2 == 0 ? path : "");
  } else {
    read_cifar({&path, 1}, bytes.size() % 2 == 0 ? path : "");
  }
}

}  // namespace dubito
