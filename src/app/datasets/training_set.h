#pragma once

#include "app/commands.h"
#include "app/datasets/column_roles.h"
#include "app/datasets/examples.h"
#include "app/datasets/holdout_split.h"
#include "encoding/encoding.h"
#include "posterior/novelty.h"

namespace dubito {

struct TrainingSet {
  Encoding encoding{};
  Examples training{};
  Examples held_out{};
  std::vector<Index>
      rows{};  ///< The dataset's number of each training row, if some were passed over.

  // For each training row, unless all are independent.
  std::vector<Index> groups{};     ///< From 0, with no gaps.
  std::vector<double> evidence{};  ///< How much of a row it counts for.

  // Where the training features are not those that prediction would give the same rows.
  std::optional<FittedRows> fitted{};
  std::optional<std::uint64_t> fingerprint{};  ///< Of all the training rows, copies too.

  std::vector<std::string> remarks{};  ///< On how the rows depend on each other.
  std::vector<Profile> profiles{};     ///< Of each column of a table.
};

/// Weights by which each group counts as one row.
std::vector<double> evidence_of_groups(std::span<const Index> groups);

/// What each training row counts for; empty if all count once. Only the ratios of the user's
/// weights matter. They are scaled to Kish's effective number of rows, (sum of w)^2 / (sum of w^2),
/// so that weighting never makes the model surer.
std::vector<double> row_weights(const TrainingSet& set);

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

/// A function that calls `find` at most once, however many threads ask.
std::function<std::vector<Index>()> once(std::function<std::vector<Index>()> find);

/// The dataset with the rows, times and groups of the roles, and with examples that they annotate.
Dataset with_roles(Dataset dataset, const std::shared_ptr<const RowRoles>& roles);

Dataset read_dataset(const FitCommand& command);

/// The training rows with the targets as the network sees them.
Data training_data(const TrainingSet& set);

}  // namespace dubito
