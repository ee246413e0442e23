#pragma once

#include <filesystem>

namespace dubito {

/// The file of an optional part of dubito: beside the program or the library that is running, or
/// where it is installed. Empty if there is none.
std::filesystem::path find_module(std::string_view name);

}  // namespace dubito
