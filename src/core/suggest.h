#pragma once

#include <span>
#include <string>
#include <string_view>

namespace dubito {

/// ` Did you mean "x"?` for the entry of `known` that `word` likely misspells, or else empty.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace dubito
