#pragma once

#include "app/datasets/training_set.h"

namespace dubito {

/// read_training_set for an .npz file.
Dataset read_array_set(const FitCommand& command);

}  // namespace dubito
