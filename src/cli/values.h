#pragma once

#include <cstdint>
#include <string>

#include "dubito/tensor.h"

/// The value of a flag. Each throws InputError, naming the flag.
namespace dubito {

double number_value(const std::string& flag, const std::string& text);

/// From 0 to 2^53. It may be written as 1e5.
Index count_value(const std::string& flag, const std::string& text);

/// "48x64" is [48, 64], and "64" is [64, 64].
Shape size_value(const std::string& flag, const std::string& text);

std::uint64_t seed_value(const std::string& flag, const std::string& text);

}  // namespace dubito
