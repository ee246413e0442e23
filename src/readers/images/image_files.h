#pragma once

#include <filesystem>
#include <vector>

namespace dubito {

/// The files under a folder that hold its data, by their names: pictures, or IDX and CIFAR-10
/// files.
std::vector<std::filesystem::path> image_files(const std::filesystem::path& folder);

}  // namespace dubito
