#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "dubito/tensor.h"

namespace dubito {

/// The bytes of a PNG file. `shape` is [height, width, 1 or 3 channels], and matches the pixels.
std::string png_file(const Shape& shape, std::span<const std::uint8_t> pixels);

std::string base64(std::string_view bytes);

}  // namespace dubito
