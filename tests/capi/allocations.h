#pragma once

#include <cstdint>

namespace dubito {

/// How often this thread has called operator new.
std::int64_t allocations();

}  // namespace dubito
