#pragma once

#include <vector>

#include "app/compare_folder.h"
#include "app/entrants.h"
#include "app/training_set.h"

namespace dubito {

/// A comparison whose options and data have all been read and checked.
struct ComparePlan {
  std::vector<Entrant> entrants{};
  Dataset dataset{};
  Encoding encoding{};  ///< Of all the rows. Each split learns its own.

  std::vector<std::vector<HoldoutSplit>> splits{};  ///< For each repeat.
  std::vector<Examples> test{};                     ///< If the test rows are other data.
  std::string design{};                             ///< As "5 folds".

  Settings fitting{};
  Settings scoring{};
};

/// Says how the data was read.
ComparePlan plan_comparison(const CompareCommand& command, const Console& console);

Settings method_settings(const Entrant& entrant);

}  // namespace dubito
