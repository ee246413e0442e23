#pragma once

#include <vector>

#include "graph/node.h"

namespace dubito {

/// Decision trees whose leaves add up.
struct Forest {
  static constexpr float leaf = -1;

  Index outputs = 1;
  /// [nodes, 2], tree after tree, each in pre-order: a feature, or `leaf`, and the threshold above
  /// which a row takes the second child.
  std::vector<float> splits{};
  std::vector<float> leaves{};  ///< [leaves, outputs], in the same order.
};

/// `weight` times the sum of the leaves that `x` [features] reaches, as [outputs]. A row whose
/// weight is 0 costs nothing. It has no gradient.
Value forest_sum(const Forest& forest, const Value& x, const Value& weight);

bool is_forest(const Node& node);

/// The forest of `node` on another input, and with another weight.
Value forest_sum(const Node& node, const Value& x, const Value& weight);

}  // namespace dubito
