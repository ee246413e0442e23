#pragma once

#include "app/column_roles.h"
#include "app/commands.h"
#include "app/examples.h"
#include "app/holdout_split.h"
#include "posterior/encoding.h"

namespace dubito {

struct TrainingSet {
  Encoding encoding{};
  Examples training{};
  Examples held_out{};
  std::optional<FittedRows> fitted{};  ///< By default, fitted_rows_of the training rows.
};

/// Data that has been read, and can be split in many ways.
struct Dataset {
  Index all_rows = 0;
  std::vector<Index> rows{};  ///< Those that have a target, and no weight of 0.

  /// Learns the encoding from the training rows alone, and says how the data was read. Threads
  /// may call it at once.
  std::function<TrainingSet(const HoldoutSplit&, const Console&)> encode{};

  std::vector<double> times{};  ///< For each of all the rows; empty without --time.

  /// For each of all the rows, a number shared by those that belong together. It is unset, or gives
  /// nothing, if none do.
  std::function<std::vector<Index>()> groups{};
  bool has_group_column = false;  ///< The user named the groups, so they bind every kind of split.
};

/// The dataset with the rows, times and groups of the roles, and with examples that they annotate.
Dataset with_roles(Dataset dataset, const std::shared_ptr<const RowRoles>& roles);

Dataset read_dataset(const FitCommand& command);

/// The training rows with the targets as the network sees them.
Data training_data(const TrainingSet& set);

}  // namespace dubito
