#pragma once

#include <filesystem>
#include <vector>

#include "app/training_set.h"
#include "core/key.h"

/// Ways to part a dataset's rows into those to fit and those to test on. Each keeps their order.
namespace dubito {

/// Every row is tested once. Rows with one value of `strata`, if given, are spread evenly.
std::vector<HoldoutSplit> random_folds(const Dataset& dataset, Index folds,
                                       std::span<const double> strata, Key key);

/// Each list holds one split's test rows, counting from 0.
std::vector<HoldoutSplit> listed_splits(const std::vector<std::vector<Index>>& lists,
                                        const Dataset& dataset);

/// Each line of the file lists one split's test rows, counting from 0.
std::vector<HoldoutSplit> read_splits(const std::filesystem::path& path, const Dataset& dataset);

}  // namespace dubito
