#pragma once

#include "cli/flags.h"

namespace dubito {

inline void declare_import(Flags& /*flags*/, ImportOptions& /*options*/) {}

}  // namespace dubito
