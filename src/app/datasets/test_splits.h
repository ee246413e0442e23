#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "app/datasets/training_set.h"
#include "core/key.h"

/// Ways to part a dataset's rows into those to fit and those to test on. Each keeps their order.
namespace dubito {

/// Every row is tested once, with the rest of its group. `strata`, if given, has the class of each
/// of the dataset's rows, and each class is spread evenly.
std::vector<HoldoutSplit> random_folds(const Dataset& dataset, Index folds,
                                       std::span<const double> strata, Key key);

/// An expanding window: of folds + 1 stretches of time, each but the first is tested in turn.
std::vector<HoldoutSplit> forward_folds(const Dataset& dataset, Index folds);

/// Rows count from 0.
struct ListedSplit {
  std::optional<std::vector<Index>> training{};  ///< By default, as split_without_leaks has them.
  std::vector<Index> tested{};
};

std::vector<HoldoutSplit> listed_splits(const std::vector<ListedSplit>& lists,
                                        const Dataset& dataset);

/// Each line of the file lists one split's test rows, counting from 0.
std::vector<HoldoutSplit> read_splits(const std::filesystem::path& path, const Dataset& dataset);

}  // namespace dubito
