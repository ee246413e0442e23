// Intervals and scores of families that no likelihood computes, against their closed forms.

#include <numbers>

#include "criticism/scorecard.h"
#include "dubito/scores.h"
#include "support/errors.h"
#include "support/predictives.h"

namespace dubito {
namespace {

Tensor by_draw(const Shape& shape, const std::vector<double>& values) { return {shape, values}; }

TEST(AnyFamily, AnExponentialHasItsQuantilesAndScores) {
  const Predictive waits{"exponential", {{"rate", by_draw({2, 1}, {1, 4})}}};
  const auto rows = summarise_regression(waits, 0.8);
  EXPECT_NEAR(rows[0].lower, -std::log(0.9), 1e-3);
  EXPECT_NEAR(rows[1].upper, -std::log(0.1) / 4, 1e-3);
  EXPECT_DOUBLE_EQ(rows[1].std, 0.25);

  // The CRPS is y + (2 exp(-rate y) - 3 / 2) / rate.
  const RegressionScores scores = score_regression(waits, vector_of({2, 0.5}));
  EXPECT_NEAR(scores.crps, (0.5 + 2 * std::exp(-2)) * 1.25 / 2, 2e-3);
  EXPECT_NEAR(scores.nll, 2 - std::log(4) / 2, 1e-12);
  const Tensor ranks = pit(waits, vector_of({2, not_a_number}));
  EXPECT_NEAR(ranks[0], 1 - std::exp(-2), 3e-4);
  EXPECT_TRUE(std::isnan(ranks[1]));
}

TEST(AnyFamily, ACauchyHasAnIntervalThoughNoMean) {
  const Predictive wild{
      "cauchy",
      {{"location", by_draw({2, 1}, {3, not_a_number})}, {"scale", by_draw({2, 1}, {2, 2})}}};
  const auto rows = summarise_regression(wild, 0.5);
  EXPECT_NEAR(rows[0].mean, 3, 2e-3);
  EXPECT_NEAR(rows[0].upper, 5, 4e-3);
  EXPECT_EQ(rows[0].std, infinite);
  EXPECT_TRUE(std::isnan(rows[1].upper));
}

TEST(AnyFamily, AVectorHasMarginalIntervalsAndAJointDensity) {
  // The covariance is [[1, 3], [3, 25]].
  const Predictive pair{"multivariate-normal",
                        {{"location", by_draw({1, 1, 2}, {0, 10})},
                         {"cholesky", by_draw({1, 1, 2, 2}, {1, 0, 3, 4})}}};
  EXPECT_NEAR(summarise_regression(pair, 0.9, 1)[0].upper, 10 + 5 * 1.6449, 0.1);
  EXPECT_NEAR(score_regression(pair, by_draw({1, 2}, {1, 13})).nll,
              0.5 + std::log(8 * std::numbers::pi), 1e-12);
  EXPECT_THAT([&] { summarise_regression(pair); }, fails_with("choose one target"));
  EXPECT_THAT([&] { summarise_regression(pair, 0.9, 2); }, fails_with("no target 2"));
  EXPECT_THAT([&] { select_target(pair, 0); }, fails_with("no family of their own"));
}

TEST(AnyFamily, EqualRowsOfCountsHaveEvenRanksInAnyChunks) {
  // Two fair coins, whose 90% interval holds every outcome.
  constexpr Index rows = 400;
  std::vector<double> heads(rows);
  for (Index i = 0; i < rows; ++i) heads[i] = i % 2 + i / 2 % 2;
  const auto assess = [&](Index chunk) {
    const Predictive coins{"binomial",
                           {{"trials", by_draw({chunk, 1}, std::vector(chunk, 2.0))},
                            {"logit", by_draw({chunk, 1}, std::vector(chunk, 0.0))}}};
    Scorecard scorecard({});
    for (Index i = 0; i < rows; i += chunk) scorecard.add(coins, vector_of(heads).rows(i, chunk));
    return scorecard.assess();
  };
  const Assessment whole = assess(rows);
  EXPECT_EQ(find_score(whole.scores, "coverage"), 1);
  EXPECT_NEAR(find_score(whole.scores, "randomised_coverage").value_or(0), 0.9, 0.045);
  EXPECT_THAT(whole.pit, testing::Each(testing::DoubleNear(0.1, 0.045)));
  EXPECT_EQ(assess(100).pit, whole.pit);
}

TEST(AnyFamily, EachElementOfABernoulliIsARowOfClasses) {
  // Under the two draws, the first element is 1 with chances 1/2 and 3/4, and the second surely.
  const Predictive flags{"bernoulli",
                         {{"logit", by_draw({1, 2, 2}, {0, infinite, std::log(3), infinite})}}};
  EXPECT_NEAR(score_classes(flags, by_draw({1, 2}, {0, 1})).nll, -std::log(0.375) / 2, 1e-12);

  const Predictive finite{"bernoulli", {{"logit", by_draw({1, 2, 2}, {2, -6, 2, -6})}}};
  const Predictive tempered = recalibrated(std::vector{2.0}, finite);
  EXPECT_THAT(tempered.parameters.at("logit").values<double>(),
              testing::Pointwise(testing::DoubleNear(1e-9), std::vector{1.0, -3.0, 1.0, -3.0}));
}

}  // namespace
}  // namespace dubito
