#pragma once

#include "app/commands.h"
#include "app/examples.h"
#include "posterior/encoding.h"

namespace dubito {

struct TrainingSet {
  Encoding encoding{};
  Examples training{};
  Examples held_out{};
};

/// Reads and encodes the command's data, and says how it was read.
TrainingSet read_training_set(const FitCommand& command, const Console& console);

/// The training rows with the targets as the network sees them.
Data training_data(const TrainingSet& set);

}  // namespace dubito
