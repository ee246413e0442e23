#pragma once

#include <filesystem>
#include <span>

#include "readers/images/images.h"

namespace dubito {

/// Reads CIFAR-10's binary format: records of a label byte and then the red, green and blue
/// 32 x 32 planes. `label_names` is a file of one name a line, or an empty path.
Images read_cifar(std::span<const std::filesystem::path> batches,
                  const std::filesystem::path& label_names);

}  // namespace dubito
