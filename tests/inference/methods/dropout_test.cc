#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "model/guides/dropout_guide.h"
#include "model/log_joint.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

using testing::AnyOf;
using testing::Each;

double average(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// One weight, which starts at 1.
Model one_weight() {
  Model model;
  const Value x = model.input("x", {1});
  const Value w = model.random("w", Normal(0, 0.5), {1}, {.mean = 1, .spread = 0});
  model.random("y", Normal(dot(x, w), 1));
  return model;
}

Data ones(Index rows) {
  return {{"x", Tensor({rows, 1}, std::vector(rows, 1.0))},
          {"y", vector_of(std::vector(rows, 1.0))}};
}

TEST(Dropout, HasMeanOneAndVarianceOneAtRateOneHalf) {
  const Posterior posterior =
      fit(one_weight(), ones(1), Dropout{.learning_rate = 1e-30, .dropout = 0.5}, {.steps = 1});
  const auto locations = [&](const DrawOptions& options) {
    return numbers_of(posterior.predict(ones(1), options).parameters.at("location"));
  };
  const std::vector<double> draws = locations({.draws = 10'000});
  EXPECT_THAT(draws, Each(AnyOf(0, 2)));  // So a mean of 1 means a variance of 1.
  EXPECT_NEAR(average(draws), 1, 0.04);
  EXPECT_EQ(locations({}).size(), 100);
  EXPECT_THAT(locations({.deterministic = true}), testing::ElementsAre(1));
}

TEST(Dropout, DecaysTheWeightsByThePriorOfThoseKept) {
  const Model model = one_weight();
  const LogJoint joint = log_joint(model, ones(1), dropout_guide(model, ones(1), {.rate = 0.25}));
  Data at = ones(1);
  at["w"] = vector_of({3});
  at[LogJoint::row_weight] = scalar(0);
  EXPECT_DOUBLE_EQ(run_graph(joint.gradients, at, 1)[0][0], -(1 - 0.25) * 3 / (0.5 * 0.5));
}

TEST(Dropout, MasksEachRowAndEachTileAnewWhileFitting) {
  const Model model = one_weight();
  const auto rows_kept = [&](Index rows) {
    Data at = ones(rows);
    const LogJoint joint = log_joint(model, at, dropout_guide(model, at, {.rate = 0.2}));
    at["w"] = vector_of({0});
    at[LogJoint::row_weight] = scalar(1);
    return run_graph(joint.gradients, at, rows)[0][0] * (1 - 0.2);
  };
  EXPECT_NEAR(rows_kept(6'400), 0.8 * 6'400, 4 * 32);                // 4 standard errors.
  EXPECT_GT(std::abs(rows_kept(6'400) - 100 * rows_kept(64)), 0.5);  // Or tiles repeat.
}

TEST(Dropout, CanHoldItsStepConstant) {
  // Far from the optimum, each of Adam's steps on a layer's weight is as long as its rate.
  Model model;
  const Value w = model.random("line.weight", Normal(0, 1), {1}, {.spread = 0});
  model.random("y", Normal(dot(model.input("x", {1}), w), 1));
  const Data far{{"x", Tensor({1, 1}, std::vector{1.0})}, {"y", vector_of({1000})}};
  const auto distance = [&](const char* schedule) {
    const Dropout method{.learning_rate = 0.01, .dropout = 1e-6, .schedule = schedule};
    return fit(model, far, method, {.steps = 100}).sample("line.weight")[0];
  };
  EXPECT_NEAR(distance("constant"), 1, 0.02);
  EXPECT_NEAR(distance("cosine"), 0.5, 0.02);
}

Index masks_in(const Task& task, const DropoutRates& rates) {
  const BoundGuide guide = dropout_guide(task.model, task.data, rates);
  const Value term = *log_joint(task.model, task.data, guide).row_term;
  return std::ranges::count_if(topological_order({&term, 1}), [](const Value& value) {
    return Node::of(value).inputs.empty() && has_noise({&value, 1});
  });
}

TEST(Dropout, ReachesConvolutionsUnlessToldNotTo) {
  EXPECT_EQ(masks_in(stripe_task(3), {}), 5);
  EXPECT_EQ(masks_in(stripe_task(3), {.dense_only = true}), 3);
}

TEST(Dropout, SparesATablesColumnsUnlessGivenARate) {
  EXPECT_EQ(masks_in(wave_task(3), {}), 3);
  EXPECT_EQ(masks_in(wave_task(3), {.rate = 0.1}), 4);
}

}  // namespace
}  // namespace dubito
