#include "inference/chains/early_stopping.h"

#include <gmock/gmock.h>

#include "dubito/scores.h"
#include "inference/methods/widening.h"
#include "inference/problems.h"

namespace dubito {
namespace {

TEST(EarlyStopping, KeepsTheBestAndGivesUpAfterASixthOfTheSteps) {
  EarlyStopping<float> stopping(6'000, 500);
  stopping.offer(24, std::nan(""), std::vector{1.0F});
  stopping.offer(49, -3, std::vector{2.0F});
  stopping.offer(74, -4, std::vector{3.0F});
  EXPECT_THAT(stopping.best(), testing::ElementsAre(2));
  EXPECT_FALSE(stopping.exhausted(1'500));
  EXPECT_TRUE(stopping.exhausted(1'501));
  EXPECT_TRUE(EarlyStopping<float>(7, 0).due(6));
}

TEST(SlowEarlyStopping, SavesAPlainNetworkFromFittingTheNoise) {
  const Task task = wave_task(2'100);
  const auto part = [&](Index first, Index count) {
    return Data{{"x", task.data.at("x").rows(first, count)},
                {"y", task.data.at("y").rows(first, count)}};
  };
  const auto test_nll = [&](const Map& method) {
    const Data test = part(100, 2'000);
    return score_regression(fit(task.model, part(0, 100), method).predict(test), test.at("y")).nll;
  };
  EXPECT_LT(test_nll({}) + 0.5, test_nll({.validation = 0}));
}

TEST(Widening, FindsTheScaleOfHeldOutRows) {
  const Tensor y = vector_of(normal_numbers(Key(1), 4'000));
  std::vector<Index> rows(4'000);
  std::iota(rows.begin(), rows.end(), 0);
  const auto widened = [&](const std::function<Distribution(const Value&)>& likelihood) {
    Model model;
    model.random("y", likelihood(model.random("mu", Normal(0, 1), {}, {.spread = 0})));
    PosteriorContents contents = PosteriorContents::of(fit(model, {{"y", y}}, Map{}, {.steps = 1}));
    widen_to_fit(contents, {{"y", y}}, {rows});
    return PosteriorContents::wrap(contents).predict({}).parameters.at("scale")[0];
  };
  EXPECT_NEAR(widened([](const Value& mu) { return Normal(mu, 0.25); }), 1, 0.045);
  EXPECT_EQ(widened([](const Value& mu) { return Normal(mu, 2); }), 2);
  // The Cauchy distribution nearest to a standard normal has scale 0.612.
  EXPECT_NEAR(widened([](const Value& mu) { return StudentT(1, mu, 0.25); }), 0.612, 0.04);
}

TEST(Widening, GivesEachTargetItsOwnFactor) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 1), {2}, {.spread = 0}), 1));
  const Data data{{"y", Tensor({2, 2}, std::vector{3.0, 0.5, -3.0, -0.5})}};
  PosteriorContents contents = PosteriorContents::of(fit(model, data, Map{}, {.steps = 1}));
  widen_to_fit(contents, data, {{0, 1}});
  EXPECT_THAT(numbers_of(PosteriorContents::wrap(contents).predict({}).parameters.at("scale")),
              testing::ElementsAre(3, 1));
}

// The chains miss their own rows by 3 and by 4, and each other's by far more.
TEST(Widening, JudgesEachChainOnItsOwnRows) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 1)), 1));
  const Data data{{"y", vector_of({3, 104})}};
  PosteriorContents contents =
      PosteriorContents::of(fit(model, data, Map{}, {.steps = 1, .chains = 2}));
  // The second draw of each is too far off to count.
  contents.table.at("mu") = vector_of({0, -50, 100, 200});
  widen_to_fit(contents, data, {{0}, {1}});
  EXPECT_NEAR(PosteriorContents::wrap(contents).predict({}).parameters.at("scale")[0],
              std::sqrt(12.5), 1e-5);
}

TEST(EarlyStopping, HoldsNoSiteAndALoneMemberIsWarnedOf) {
  const Task task = wave_task(50);
  const Posterior posterior =
      fit(task.model, task.data, Ensemble{}, {.steps = 25, .warmup = 24, .chains = 1});
  EXPECT_GT(std::abs(posterior.sample("hidden1.log_gain")[0]), 1e-3);
  EXPECT_THAT(posterior.warnings(), testing::Contains(testing::HasSubstr("is one draw")));
}

}  // namespace
}  // namespace dubito
