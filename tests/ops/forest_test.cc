#include "ops/families/forest.h"

#include <gtest/gtest.h>

#include "graph/leaves.h"
#include "ops/compute.h"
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
  EXPECT_THAT(with([](Forest& it) { it.splits.resize(8); }), fails_with("cut short"));
  EXPECT_THAT(with([](Forest& it) { it.leaves.resize(10); }), fails_with("each of its leaves"));
}

}  // namespace
}  // namespace dubito
