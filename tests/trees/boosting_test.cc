#include "trees/boosting.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "graph/leaves.h"
#include "ops/compute.h"
#include "support/sample_data.h"

namespace dubito::trees {
namespace {

using ::testing::ElementsAre;

/// Two normal numbers, and indicators of three levels.
class Boosting : public ::testing::Test {
 protected:
  static constexpr Index rows = 900;

  Boosting() {
    std::vector<double> all;
    for (Index row = 0; row < rows; ++row) {
      all.insert(all.end(), {sample_normal(Key(row).with("a")), sample_normal(Key(row).with("b"))});
      for (Index level = 0; level < 3; ++level) all.push_back(row % 3 == level ? 1 : 0);
    }
    features_ = Tensor({rows, 5}, std::move(all));
  }

  template <class Target>
  CrossFit fit(Index classes, const Target& target, int threads = 1) const {
    Targets targets{.classes = classes, .outputs = classes > 2 ? classes : 1};
    std::vector<Index> all(rows);
    std::iota(all.begin(), all.end(), 0);
    for (const Index row : all) {
      targets.values.push_back(static_cast<float>(target(row)));
      targets.weights.push_back(1);
      targets.folds.push_back(row % folds);
    }
    const std::vector<Variable> variables{{0}, {1}, {2, 3}};
    return cross_fit(bin_rows(features_, all, variables), targets, Key(), threads, [] {});
  }

  [[nodiscard]] Tensor scores_of(const Forest& forest) const {
    const Value total = forest_sum(forest, variable("x", {{5}, true}), 1);
    return compute_draws({&total, 1}, {.data = {{"x", features_}}, .rows = rows})[0];
  }

  [[nodiscard]] bool is_high(Index row) const { return features_[5 * row] > 0.3; }

  Tensor features_;
};

TEST(EqualRuns, AValueThatManyShareTakesOnlyOne) {
  std::vector<float> values(91, 0);
  for (int value = 1; value <= 9; ++value) values.push_back(static_cast<float>(value));
  EXPECT_THAT(equal_runs(values, 4), ElementsAre(91, 94, 97));
  EXPECT_THAT(equal_runs(std::vector<float>{1, 1, 2, 5}, 9), ElementsAre(2, 3));
  EXPECT_THAT(equal_runs(std::vector<float>{3, 3}, 9), ElementsAre());
}

TEST_F(Boosting, LearnsAStepThatOneLevelTurnsOver) {
  const auto target = [&](Index row) { return is_high(row) == (row % 3 == 1) ? 1.0 : -1.0; };
  const CrossFit found = fit(0, target);
  const Tensor scores = scores_of(found.forests.at(2));
  double squares = 0;
  for (Index row = 2; row < rows; row += folds) squares += std::pow(scores[row] - target(row), 2);
  EXPECT_LT(squares / (rows / 5.0), 0.15);
  EXPECT_LT(found.gains[1], 0.05);
}

TEST_F(Boosting, LearnsClassesAlikeOnAnyNumberOfThreads) {
  const auto label = [&](Index row) { return is_high(row) ? 3 : row % 3; };
  const CrossFit found = fit(4, label);
  const Tensor scores = scores_of(found.forests.at(0));
  Index right = 0;
  for (Index row = 0; row < rows; row += folds) right += scores[4 * row + label(row)] > 1 ? 1 : 0;
  EXPECT_GT(right, 0.95 * rows / folds);
  EXPECT_EQ(fit(4, label, 3).forests.at(4).leaves, found.forests[4].leaves);
}

TEST_F(Boosting, AForestNeverSeesItsOwnFold) {
  const auto target = [&](Index row) { return is_high(row) ? 1.0 : -1.0; };
  const auto changed = [&](Index row) { return target(row) * (row % folds == 0 ? 1.1 : 1); };
  const std::vector<float> first = fit(0, target).forests.at(0).leaves;
  const std::vector<float> second = fit(0, changed).forests.at(0).leaves;
  const std::size_t shared = std::min(first.size(), second.size());
  ASSERT_GT(shared, 100);
  EXPECT_TRUE(std::equal(first.begin(), first.begin() + shared, second.begin()));
}

TEST_F(Boosting, FindsNothingInNoise) {
  EXPECT_TRUE(fit(0, [](Index row) { return sample_normal(Key(row).with("y")); }).forests.empty());
}

}  // namespace
}  // namespace dubito::trees
