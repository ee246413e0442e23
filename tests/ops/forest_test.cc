#include "ops/families/forest.h"

#include <gtest/gtest.h>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/compute.h"
#include "ops/forest_sharing.h"
#include "ops/internal.h"
#include "support/errors.h"

namespace dubito {
namespace {

constexpr float leaf = Forest::leaf;

std::vector<double> numbers_for(const Value& value, const Data& data, Index rows) {
  const Tensor found = compute_draws({&value, 1}, {.data = data, .rows = rows})[0];
  const std::span all = found.values<double>();
  return {all.begin(), all.end()};
}

/// A lopsided tree, a stump and a lone leaf, each with two outputs.
Forest small_forest() {
  return {.outputs = 2,
          .splits = {0, 0.5, 1, -1, leaf, 0, leaf, 0, leaf, 0, 1, 2, leaf, 0, leaf, 0, leaf, 0},
          .leaves = {1, -1, 2, -2, 3, -3, 10, 0, 20, 0, 100, 7}};
}

TEST(Forest, AddsTheLeavesThatEachRowReaches) {
  constexpr Index rows = 150;
  std::vector<double> features;
  std::vector<double> weights;
  std::vector<double> expected;
  for (Index row = 0; row < rows; ++row) {
    const double a = static_cast<double>(row % 3) / 2;  // Of which 0.5 is a threshold itself.
    const double b = static_cast<double>(row % 7) - 3;
    const double first = a > 0.5 ? 3 : b > -1 ? 2 : 1;
    weights.push_back(static_cast<double>(row % 4));
    features.insert(features.end(), {a, b});
    expected.insert(expected.end(),
                    {weights[row] * (first + (b > 2 ? 20 : 10) + 100), weights[row] * (7 - first)});
  }
  const Value total =
      forest_sum(small_forest(), variable("x", {{2}, true}), variable("w", {.per_row = true}));
  EXPECT_EQ(numbers_for(total, {{"x", Tensor({rows, 2}, features)}, {"w", Tensor({rows}, weights)}},
                        rows),
            expected);
}

// Tree t is a ladder of t rungs, and gives one more than how many of 0, ..., t - 1 lie below x.
TEST(Forest, WalksManyTreesOfUnequalDepthWithAnyFeature) {
  constexpr int trees = 37;
  Forest forest;
  for (int tree = 0; tree < trees; ++tree) {
    for (int rung = 0; rung <= tree; ++rung) {
      if (rung < tree) forest.splits.insert(forest.splits.end(), {0, static_cast<float>(rung)});
      forest.splits.insert(forest.splits.end(), {leaf, 0});
      forest.leaves.push_back(static_cast<float>(rung + 1));
    }
  }
  // The last three rows are infinite, minus infinite and NaN, which is above no threshold.
  const std::vector<double> above{-1, 1, 20, 99, 1, -1, 0};
  const std::vector<double> below{1, 1, 1, 1, 0, 0, 0};
  std::vector<double> expected;
  for (const int rungs : {0, 1, 20, trees, trees, 0, 0}) {
    expected.push_back(0);
    for (int tree = 0; tree < trees; ++tree) expected.back() += std::min(tree, rungs) + 1;
  }
  const Value x = variable("a", {{1}, true}) / variable("b", {{1}, true});
  EXPECT_EQ(numbers_for(forest_sum(forest, x, 1),
                        {{"a", Tensor({7, 1}, above)}, {"b", Tensor({7, 1}, below)}}, 7),
            expected);
}

TEST(Forest, IsWalkedOnceForAllTheWeightsThatNoDrawChanges) {
  const Value x = variable("x", {{2}, true});
  const Value w = variable("w", {.per_row = true});
  const Value first = forest_sum(small_forest(), x, w);
  const Node& node = Node::of(first);
  std::vector<float> splits = small_forest().splits;
  splits[1] = 1.5;
  const Value moved = Node::make(*node.op, node.inputs, {.tensor = Tensor({9, 2}, splits)});
  const Value all =
      concatenate({first, forest_sum(node, x, -w), forest_sum(node, x, equal(w, 0)),
                   forest_sum(node, -x, w), moved, forest_sum(node, x, max(first, 0))});
  const auto walks = [](const Value& value) {
    return std::ranges::count_if(topological_order(share_forests({&value, 1})),
                                 [](const Value& each) { return is_forest(Node::of(each)); });
  };
  EXPECT_EQ(walks(all), 4);
  EXPECT_EQ(walks(first + forest_sum(node, x, variable("drawn", {}))), 2);
  const Data data{{"x", Tensor({3, 2}, std::vector{1.0, 3.0, 0.0, 0.0, 1.0, -2.0})},
                  {"w", Tensor({3}, std::vector{2.0, 0.0, -1.0})}};
  EXPECT_EQ(numbers_for(share_forests({&all, 1})[0], data, 3), numbers_for(all, data, 3));
}

TEST(Forest, RefusesWhatADamagedFileCouldHold) {
  const auto with = [](auto change) {
    return [change] {
      Forest forest = small_forest();
      change(forest);
      forest_sum(forest, variable("x", {{2}, true}), 1);
    };
  };
  EXPECT_THAT(with([](Forest& it) { it.splits[2] = 2; }), fails_with("reads feature 2 of 2"));
  EXPECT_THAT(with([](Forest& it) { it.splits[2] = NAN; }), fails_with("reads feature"));
  EXPECT_THAT(with([](Forest& it) { it.splits[2] = 0.5; }), fails_with("reads feature 0.5"));
  EXPECT_THAT(with([](Forest& it) { it.splits.resize(8); }), fails_with("cut short"));
  EXPECT_THAT(with([](Forest& it) { it.leaves.resize(10); }), fails_with("each of its leaves"));
}

}  // namespace
}  // namespace dubito
