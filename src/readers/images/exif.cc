#include "readers/images/exif.h"

#include <cstdint>

namespace dubito {

int exif_orientation(std::string_view tiff) {
  if (tiff.starts_with(exif_prefix)) tiff.remove_prefix(exif_prefix.size());
  const bool little_endian = tiff.starts_with("II");
  const auto number = [&](std::size_t start, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < size && start + size <= tiff.size(); ++i) {
      value =
          value * 256 + static_cast<std::uint8_t>(tiff[start + (little_endian ? size - 1 - i : i)]);
    }
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    const std::size_t value = number(entry + 8, 2);
    if (number(entry, 2) == 0x0112 && value >= 1 && value <= 8) return static_cast<int>(value);
  }
  return 1;
}

}  // namespace dubito
