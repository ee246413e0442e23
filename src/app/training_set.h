#pragma once

#include "app/commands.h"
#include "app/examples.h"
#include "app/holdout_split.h"
#include "posterior/encoding.h"

namespace dubito {

struct TrainingSet {
  Encoding encoding{};
  Examples training{};
  Examples held_out{};
};

/// Data that has been read, and can be split in many ways.
struct Dataset {
  Index all_rows = 0;
  std::vector<Index> rows{};  ///< Those that have a target.

  /// Learns the encoding from the training rows alone, and says how the data was read. Threads
  /// may call it at once.
  std::function<TrainingSet(const HoldoutSplit&, const Console&)> encode{};
};

Dataset read_dataset(const FitCommand& command);

/// The training rows with the targets as the network sees them.
Data training_data(const TrainingSet& set);

}  // namespace dubito
