#pragma once

#include "app/datasets/training_set.h"

namespace dubito {

/// From the command's file, or from the cells that it holds in memory.
Dataset read_table_set(FitCommand command);

}  // namespace dubito
