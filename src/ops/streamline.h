#pragma once

#include <span>
#include <vector>

#include "dubito/value.h"

namespace dubito {

/// The same values in fewer passes over memory. The result can only be run: it has no gradient,
/// and no file may hold it.
std::vector<Value> streamline(std::span<const Value> roots);

}  // namespace dubito
