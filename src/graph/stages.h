#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/node.h"

namespace dubito {

/// When a node runs. Each does so as seldom as what it depends on allows.
enum class Stage {
  constant,  ///< Once.
  global,    ///< Once for each setting of the parameters.
  load,      ///< Once for each tile: per-row work that no parameter changes.
  rows,      ///< For each tile and setting: forward and backward, while the tile is in cache.
  total,     ///< After the last tile: what depends on sums over the rows.
};
inline constexpr std::size_t stage_count = 5;

struct StagedNode {
  Value value;
  Stage stage;
  std::vector<Index> inputs;       ///< Positions of earlier nodes.
  std::optional<Index> adds_to{};  ///< The earlier sum over the rows whose total this one shares.
};

struct StagedGraph {
  std::vector<StagedNode> nodes;  ///< Stage by stage, the variables first in theirs.
  std::vector<Index> roots;
};

/// Throws InputError if a sum over the rows feeds the rows again.
StagedGraph assign_stages(std::span<const Value> roots);

}  // namespace dubito
