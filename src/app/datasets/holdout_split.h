#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "app/commands.h"

namespace dubito {

struct Dataset;

struct HoldoutSplit {
  std::vector<Index> training{};
  std::vector<Index> held_out{};

  [[nodiscard]] Index rows() const { return std::ssize(training) + std::ssize(held_out); }
};

/// Sets aside the share of the rows that the command asks for, keeping their order: the latest if
/// they have times, else whole groups. With neither, the choice depends only on the seed, the share
/// and the number of rows.
HoldoutSplit split_for_holdout(const Dataset& dataset, const FitCommand& command);

/// The dataset's rows, parted by a mark for each of all its rows.
HoldoutSplit split_by(const Dataset& dataset, const std::vector<bool>& is_tested);

/// Tests on the marked rows, and trains on the others that may: only earlier ones if there are
/// times, and none of a tested group if the user named the groups.
HoldoutSplit split_without_leaks(const Dataset& dataset, const std::vector<bool>& is_tested);

/// Throws unless the split, which `place` names, has 2 rows to fit and 1 to test on.
HoldoutSplit checked_split(HoldoutSplit split, std::string_view place);

/// Each group's positions within the dataset's rows. Empty if no two rows belong together.
std::vector<std::vector<Index>> grouped_positions(const Dataset& dataset);

/// A split for each of the rising `starts`, which count rows in the order of time. It tests from
/// there up to the next start. Each start moves to the nearest change of time.
std::vector<HoldoutSplit> forward_splits(const Dataset& dataset, std::span<const Index> starts,
                                         std::string_view flag);

/// 0, 1, ... up to `rows`.
std::vector<Index> every_row(Index rows);

}  // namespace dubito
