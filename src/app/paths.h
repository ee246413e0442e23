#pragma once

#include <filesystem>
#include <vector>

#include "app/commands.h"

namespace dubito {

enum class Format { table, arrays, folder };

/// Throws if the source is given the options of another format.
Format format_of(const DataSource& source);

/// Throws unless `output` can be written, and writing it would destroy none of `inputs`.
void require_output(const std::filesystem::path& output,
                    const std::vector<std::filesystem::path>& inputs);

}  // namespace dubito
