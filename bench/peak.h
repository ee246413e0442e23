#pragma once

#include "dubito/tensor.h"

namespace bench {

/// Does some multiply-adds that need no memory, on the kernels' vectors, and returns how many.
dubito::Index multiply_in_registers();

}  // namespace bench
