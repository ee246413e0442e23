#pragma once

#include "cli/flags.h"

namespace dubito {

inline void declare_checkpoint(Flags& /*flags*/, CheckpointOptions& /*options*/) {}

}  // namespace dubito
