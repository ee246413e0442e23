#pragma once

#include <filesystem>
#include <vector>

#include "app/commands.h"

namespace dubito {

/// Whether the source is images rather than a table. Throws if it is given the other's options.
bool holds_images(const DataSource& source);

/// Throws unless `output` can be written, and writing it would destroy none of `inputs`.
void require_output(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

}  // namespace dubito
