#pragma once

namespace dubito {

/// How a fit outlives an interruption.
struct CheckpointOptions {};

}  // namespace dubito
