#pragma once

#include <filesystem>

#include "readers/images/images.h"

namespace dubito {

/// Reads MNIST's format: two zero bytes, a type code, the number of axes, each axis's length as a
/// big-endian 32-bit number, and the elements, the last axis fastest. `labels` may be empty.
Images read_idx(const std::filesystem::path& images, const std::filesystem::path& labels);

}  // namespace dubito
