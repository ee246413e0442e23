#pragma once

#include <vector>

#include "app/compare/compared_methods.h"
#include "app/compare/folder.h"
#include "app/datasets/test_splits.h"
#include "app/datasets/training_set.h"

namespace dubito {

/// Rows that a caller has in memory. The command's paths are then only their names.
struct GivenRows {
  std::optional<DataSource> test{};
  std::optional<DataSource> ood{};
  std::optional<std::vector<ListedSplit>> splits{};
};

/// A comparison whose options and data have all been read and checked.
struct ComparePlan {
  std::vector<ComparedMethod> methods{};
  Dataset dataset{};
  Encoding encoding{};  ///< Of all the rows. Each split learns its own.

  std::vector<std::vector<HoldoutSplit>> splits{};  ///< For each repeat.
  std::vector<Examples> test{};                     ///< If the test rows are other data.
  std::string design{};                             ///< As "5 folds".

  std::optional<DataSource> ood{};  ///< As GivenRows has it.

  Settings fitting{};
  Settings scoring{};
};

/// Says how the data was read.
ComparePlan plan_comparison(const CompareCommand& command, const GivenRows& given,
                            const Console& console);

Settings method_settings(const ComparedMethod& compared);

}  // namespace dubito
