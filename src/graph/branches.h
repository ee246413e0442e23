#pragma once

#include <optional>
#include <vector>

#include "graph/stages.h"

namespace dubito {

/// One side of an op that branches. What only that side uses need not run if no row takes it.
struct Branch {
  Index condition = 0;  ///< The position of its node.
  bool if_positive = true;
  std::optional<Index> within{};  ///< The branch that holds this one.
};

struct Branching {
  std::vector<Branch> branches;
  std::vector<std::optional<Index>> of_node;  ///< The innermost that holds all of a node's uses.
};

Branching find_branches(const StagedGraph& graph);

}  // namespace dubito
