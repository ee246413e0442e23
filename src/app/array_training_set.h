#pragma once

#include "app/training_set.h"

namespace dubito {

/// read_training_set for an .npz file.
TrainingSet read_array_set(const FitCommand& command, const Console& console);

}  // namespace dubito
