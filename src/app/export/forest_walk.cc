// ONNX's own tree operators sum in float32 and repeat their trees in each node that uses them. A
// walk by Gather needs only the standard operators, and shares its tables.

#include <algorithm>
#include <utility>

#include "app/export/translate.h"
#include "ops/families/forest.h"

namespace dubito::exported {
namespace {

/// A line for each node of every tree. A leaf's children are itself.
struct WalkTables {
  std::vector<Index> roots;
  std::vector<Index> features;
  std::vector<double> thresholds;
  std::vector<Index> children;  ///< Two for each.
  std::vector<Index> leaf_numbers;
  Index depth = 0;

  explicit WalkTables(const Tensor& splits) {
    std::vector<std::pair<Index, Index>> waiting;  // For their second child, and its depth.
    for (Index node = 0, level = 0, leaves = 0; node < splits.shape()[0]; ++node) {
      const bool is_leaf = splits[2 * node] == Forest::leaf;
      if (level == 0) roots.push_back(node);
      features.push_back(is_leaf ? 0 : static_cast<Index>(splits[2 * node]));
      thresholds.push_back(static_cast<float>(splits[2 * node + 1]));
      children.insert(children.end(), 2, is_leaf ? node : node + 1);
      leaf_numbers.push_back(is_leaf ? leaves++ : 0);
      if (!is_leaf) {
        waiting.emplace_back(node, ++level);
        continue;
      }
      depth = std::max(depth, std::exchange(level, 0));
      if (waiting.empty()) continue;
      children[2 * waiting.back().first + 1] = node + 1;
      level = waiting.back().second;
      waiting.pop_back();
    }
  }
};

/// The sum of the leaves that each row of `x` reaches.
Wire walk(const WalkTables& tables, const Wire& x, const Wire& leaves) {
  Writer& writer = *x.writer;
  const Wire features = writer.integers(tables.features);
  const Wire thresholds = writer.numbers(tables.thresholds, x.type);
  const Wire children = writer.integers(tables.children);
  // One long list of every row's trees, which GatherElements reads fastest.
  const Wire rows_by_trees =
      concatenate({length_of(x, 0), writer.integers({std::ssize(tables.roots)})}, 0);
  const auto pick = [](const Wire& table, const Wire& index) {
    return op("GatherElements", {table, index});
  };
  const auto by_row = [&](const Wire& list) { return op("Reshape", {list, rows_by_trees}); };
  Wire reached = reshape(op("Expand", {writer.integers(tables.roots), rows_by_trees}), {-1});
  for (Index level = 0; level < tables.depth; ++level) {
    const Wire seen = op("GatherElements", {x, by_row(pick(features, reached))}, {{"axis", 1}});
    const Wire is_above = reshape(seen, {-1}) > pick(thresholds, reached);
    reached = pick(children, reached + reached + cast(is_above, Scalar::int64));
  }
  return sum(gather(leaves, by_row(pick(writer.integers(tables.leaf_numbers), reached))), 1);
}

}  // namespace

// Most rows have the weight 0 in most forests, and so are not walked.
Wire translate_forest(const Node& node, const Wires& inputs) {
  Writer& writer = *inputs[0].writer;
  const Wire& weight = inputs[2];
  const Wire counts = !equal(weight, 0);
  Wire zeros =
      op("Expand", {writer.scalar(0, weight.type),
                    concatenate({length_of(weight, 0), writer.integers(node.type.shape)}, 0)});
  const auto walk_some = [&] {
    const Wire rows = reshape(op(Scalar::int64, "NonZero", {counts}), {-1});
    const Wire x = reshape(gather(inputs[0], rows), {0, node.input_type(0).size()});
    const Wire sums = walk(WalkTables(*node.attributes.tensor), x, inputs[1]);
    return op("ScatterND", {zeros, with_axis(rows, 1), sums}) * with_axis(weight, 1);
  };
  return branch(any(counts), walk_some, [&] { return zeros; });
}

}  // namespace dubito::exported
