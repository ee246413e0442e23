#pragma once

#include <span>

#include "encoding/encoding.h"

namespace dubito {

/// The most levels that each get an indicator.
inline constexpr Index most_indicators = 32;

/// Settles how a category is encoded and stored, from its training `values`: by effects if it has
/// many levels, and with its rare names masked. The effects themselves are left to be filled in.
void learn_category(ColumnEncoding& column, std::span<const double> values, bool match_case);

}  // namespace dubito
