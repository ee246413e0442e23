#include "ops/families/forest.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memory>

#include "core/fail.h"
#include "core/shape.h"
#include "graph/hlo_frame.h"
#include "ops/internal.h"
#include "ops/registry.h"

namespace dubito {
namespace {

/// Throws InputError unless the splits are whole trees on so many features.
Index count_leaves(const Tensor& splits, Index features) {
  // Past this a float skips whole numbers, and an offset in a tile would not fit in 32 bits.
  const auto end = static_cast<double>(std::min(features, Index{1} << 24));
  Index leaves = 0;
  Index open = 0;  // The nodes that the current tree still needs.
  for (Index i = 0, count = splits.size(); i < count; i += 2) {
    const double feature = splits[i];
    if (!(feature >= Forest::leaf && feature < end) ||
        feature != static_cast<double>(static_cast<Index>(feature)))
      fail("forest: a node reads feature {} of {}.", feature, features);
    const auto is_leaf = static_cast<Index>(feature < 0);
    leaves += is_leaf;
    open = std::max<Index>(open, 1) + 1 - 2 * is_leaf;
  }
  if (open > 0) fail("forest: its last tree is cut short.");
  return leaves;
}

/// A forest laid out for walking without a branch. A node's second child follows its first, and a
/// leaf is its own first child, with a threshold that nothing exceeds.
struct LinkedForest {
  struct Place {
    std::uint32_t node;
    std::int32_t depth;  ///< For a root, that of its tree.
  };

  std::vector<Place> roots;
  // For each node. Apart, since an address can then scale its number, and a step is shorter.
  std::vector<std::uint32_t> features;  ///< As offsets in a tile.
  std::vector<float> thresholds;
  std::vector<std::uint32_t> children;
  std::vector<std::uint32_t> leaf_numbers;

  /// `splits` have passed count_leaves.
  LinkedForest(const Tensor& splits, Index lanes)
      : features(splits.size() / 2),
        thresholds(features.size(), std::numeric_limits<float>::infinity()),
        children(features.size()),
        leaf_numbers(features.size()) {
    std::vector<Place> waiting;  // Second children.
    Place at{};
    std::uint32_t placed = 0;
    std::uint32_t leaves = 0;
    for (Index i = 0, count = splits.size(); i < count; i += 2) {
      if (at.depth == 0) at = roots.emplace_back(Place{placed++, 0});
      if (const auto feature = static_cast<Index>(splits[i]); feature >= 0) {
        features[at.node] = static_cast<std::uint32_t>(feature * lanes);
        thresholds[at.node] = static_cast<float>(splits[i + 1]);
        children[at.node] = placed;
        at = {placed++, at.depth + 1};
        waiting.push_back({placed++, at.depth});
        continue;
      }
      children[at.node] = at.node;
      leaf_numbers[at.node] = leaves++;
      roots.back().depth = std::max(roots.back().depth, at.depth);
      at = waiting.empty() ? Place{} : waiting.back();
      if (!waiting.empty()) waiting.pop_back();
    }
  }

  /// Adds to `out` for the lanes whose weight is not 0. Each row walks several trees at once, since
  /// one walk only waits for its loads, and those trees stay in cache for all the rows.
  template <class T>
  void add(const T* x, const T* weights, const T* values, Index outputs, Index lanes,
           T* out) const {
    constexpr std::size_t side_by_side = 16;
    for (std::size_t first = 0; first < roots.size(); first += side_by_side) {
      const auto trees =
          std::span(roots).subspan(first, std::min(side_by_side, roots.size() - first));
      const Index depth = std::ranges::max(trees, {}, &Place::depth).depth;
      std::array<std::uint32_t, side_by_side> starts{};  // Spare walks go down the first tree.
      std::ranges::transform(trees, starts.begin(), &Place::node);
      for (Index lane = 0; lane < lanes; ++lane) {
        if (weights[lane] == 0) continue;
        const T* row = x + lane;
        std::array reached = starts;
        for (Index level = 0; level < depth; ++level) {
          for (std::uint32_t& node : reached)
            node = children[node] + (row[features[node]] > thresholds[node] ? 1U : 0U);
        }
        std::array<const T*, side_by_side> leaves{};
        for (std::size_t i = 0; i < side_by_side; ++i)
          leaves[i] = values + leaf_numbers[reached[i]] * outputs;
        for (Index k = 0; k < outputs; ++k) {
          T sum = out[k * lanes + lane];
          for (std::size_t i = 0; i < trees.size(); ++i) sum += leaves[i][k];
          out[k * lanes + lane] = sum;
        }
      }
    }
  }

  /// In StableHLO: the numbers of the leaves that `x` [rows, features] reaches from the nodes
  /// `starts`, as [rows, starts].
  [[nodiscard]] hlo::Array walk(const hlo::Array& x, const hlo::Array& starts) const {
    hlo::Builder& builder = *x.builder;
    const auto table = [&](const std::vector<std::uint32_t>& numbers) {
      return builder.indices({std::ssize(numbers)}, Shape(numbers.begin(), numbers.end()));
    };
    const hlo::Array feature_of = table(features);
    const hlo::Array threshold_of = builder.constant(Tensor({std::ssize(thresholds)}, thresholds));
    const hlo::Array child_of = table(children);
    const auto descend = [&](const hlo::Array& /*level*/, const hlo::Arrays& reached) {
      const hlo::Array above = gather(x, gather(feature_of, reached[0]), 1) >
                               convert(gather(threshold_of, reached[0]), x.dtype);
      return hlo::Arrays{gather(child_of, reached[0]) + convert(above, hlo::Dtype::i32)};
    };
    const auto depth = static_cast<double>(std::ranges::max(roots, {}, &Place::depth).depth);
    const hlo::Arrays ends =
        repeat(builder.scalar(hlo::Dtype::i32, depth),
               {broadcast(starts, {x.shape[0], starts.shape[0]}, x.copies)}, descend);
    return gather(table(leaf_numbers), ends[0]);
  }
};

/// Takes x, the leaves and the weight. Its tensor is the splits.
struct ForestSum {
  static constexpr std::string_view name = "forest";
  static constexpr Index inputs = 3;

  static Type infer(const Node& node) {
    constexpr Index most_nodes = Index{1} << 30;
    const std::optional<Tensor>& splits = node.attributes.tensor;
    const Type& leaves = node.input_type(1);
    if (!splits || splits->shape().size() != 2 || splits->shape()[1] != 2 ||
        splits->shape()[0] > most_nodes || !node.input_type(0).per_row || leaves.per_row ||
        leaves.shape.size() != 2 || node.input_type(2) != Type{.per_row = true} ||
        count_leaves(*splits, node.input_type(0).size()) != leaves.shape[0]) {
      fail("forest: takes per-row features, a line for each of its leaves, and a per-row weight.");
    }
    return {.shape = {leaves.shape[1]}, .per_row = true};
  }

  // It is constant between its thresholds, and neither its leaves nor its weight is ever learnt.
  static Cotangents gradient(const Value& /*y*/, const Value& /*dy*/) { return {}; }
  static Tangent tangent(const Value& /*y*/, std::size_t /*input*/, const Value& /*dx*/) {
    return {};
  }

  template <class T>
  static Code<T> lower(const Node& node, const Lowering& lowering) {
    const Tensor& splits = *node.attributes.tensor;
    return {.run = [forest = std::make_shared<const LinkedForest>(splits, lowering.lanes),
                    outputs = node.type.size(), lanes = lowering.lanes](const Frame<T>& frame) {
      const T* weights = frame.in(2);
      std::fill_n(frame.out, outputs * lanes, T{0});
      if (std::count(weights, weights + lanes, T{0}) == lanes) return;
      forest->add(frame.in(0), weights, frame.in(1), outputs, lanes, frame.out);
      for (Index k = 0; k < outputs; ++k) {
        for (Index lane = 0; lane < lanes; ++lane) frame.out[k * lanes + lane] *= weights[lane];
      }
    }};
  }

  // All the rows walk a group of trees at once. The last group is filled up with roots of -1.
  static hlo::Array lower_hlo(const Node& node, HloFrame& frame) {
    constexpr Index most_elements = Index{1} << 22;
    const LinkedForest forest(*node.attributes.tensor, 1);
    hlo::Builder& builder = frame.builder();
    const Shape shape = frame.shape_of(node.type);
    const hlo::Array x = reshape(frame.in(0), {shape[0], node.input_type(0).size()});
    const hlo::Array leaves = reshape(frame.in(1), node.input_type(1).shape);
    const Index copies = std::max(x.copies, leaves.copies);
    const Index trees = std::ssize(forest.roots);
    const Index groups =
        divide_up(trees, std::max<Index>(most_elements / (copies * element_count(shape)), 1));
    const Index group = divide_up(trees, groups);
    std::vector<Index> roots(groups * group, -1);
    std::ranges::transform(forest.roots, roots.begin(), &LinkedForest::Place::node);
    const auto add_group = [&](const hlo::Array& number, const hlo::Arrays& total) {
      const hlo::Array starts = entry(builder.indices({groups, group}, roots), number);
      const hlo::Array terms = gather(leaves, forest.walk(x, maximum(starts, 0)));
      return hlo::Arrays{total[0] + sum(select(reshape(starts, {group, 1}) < 0, 0, terms), {1})};
    };
    const hlo::Array weights = frame.aligned(2);
    const hlo::Array counts = ~equal(weights, 0);
    const hlo::Array total = if_any(counts, [&] {
      return repeat(builder.scalar(hlo::Dtype::i32, static_cast<double>(groups)),
                    {broadcast(builder.scalar(x.dtype, 0), shape, copies)}, add_group)[0];
    });
    return select(counts, total * weights, 0);
  }
};

}  // namespace

Value forest_sum(const Forest& forest, const Value& x, const Value& weight) {
  const Tensor leaves({std::ssize(forest.leaves) / forest.outputs, forest.outputs}, forest.leaves);
  return apply<ForestSum>({x, Value(leaves), expand(weight, {.per_row = true})},
                          {.tensor = Tensor({std::ssize(forest.splits) / 2, 2}, forest.splits)});
}

bool is_forest(const Node& node) { return node.op == &op_of<ForestSum>(); }

Value forest_sum(const Node& node, const Value& x, const Value& weight) {
  return apply<ForestSum>({x, node.inputs[1], expand(weight, {.per_row = true})}, node.attributes);
}

std::vector<const Op*> forest_ops() { return ops_of<ForestSum>(); }

}  // namespace dubito
