#pragma once

#include <vector>

#include "app/commands.h"

namespace dubito {

struct HoldoutSplit {
  std::vector<Index> training{};
  std::vector<Index> held_out{};

  [[nodiscard]] Index rows() const { return std::ssize(training) + std::ssize(held_out); }
};

/// Sets aside the share of `rows` that the command asks for, keeping their order. The choice
/// depends only on the seed, the share and the number of rows.
HoldoutSplit split_for_holdout(const std::vector<Index>& rows, const FitCommand& command);

/// 0, 1, ... up to `rows`.
std::vector<Index> every_row(Index rows);

}  // namespace dubito
