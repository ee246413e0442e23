#include "dubito/scores.h"

#include <gmock/gmock.h>

#include <numbers>

#include "support/errors.h"
#include "support/predictives.h"

namespace dubito {
namespace {

using std::numbers::ln10;
using testing::Each;
using testing::IsNan;

TEST(ClassScores, MatchAWorkedExample) {
  // The rows' mean probabilities are (0.7, 0.3), which is right, and (0.5, 0.5), which is wrong.
  const ClassScores scores = score_classes(
      from_probabilities({2, 2, 2}, {0.9, 0.1, 0.5, 0.5, 1, 0, 0, 1}), vector_of({0, 1}));
  const auto entropy = [](double p) { return -p * std::log(p) - (1 - p) * std::log(1 - p); };
  EXPECT_EQ(scores.rows, 2);
  EXPECT_EQ(scores.accuracy, 0.5);
  EXPECT_NEAR(scores.nll, -std::log(0.7 * 0.5) / 2, 1e-12);
  EXPECT_NEAR(scores.brier, (0.18 + 0.5) / 2, 1e-12);
  EXPECT_NEAR(scores.ece, (0.3 + 0.5) / 2, 1e-12);
  EXPECT_NEAR(scores.entropy, (entropy(0.7) + entropy(0.5)) / 2, 1e-12);
  EXPECT_NEAR(scores.expected_entropy, (entropy(0.9) + entropy(0.5)) / 4, 1e-12);
  EXPECT_NEAR(scores.mutual_information, scores.entropy - scores.expected_entropy, 1e-12);
  EXPECT_NEAR(scores.aleatoric, 0.34 / 2, 1e-12);
  EXPECT_NEAR(scores.epistemic, (0.08 + 0.5) / 2, 1e-12);
}

TEST(ClassScores, FullConfidenceIsInTheLastBin) {
  const Predictive predictive = from_probabilities({2, 1, 2}, {0.95, 0.05, 1, 0});
  EXPECT_NEAR(score_classes(predictive, vector_of({0, 1}), 10).ece, 0.475, 1e-12);
}

TEST(ClassScores, ABinUsesItsMeanConfidenceNotItsCentre) {
  EXPECT_EQ(score_classes(from_probabilities({2, 1, 2}, {1, 0, 0, 1}), vector_of({0, 1})).ece, 0);
}

TEST(ClassScores, BinsAreWeightedByTheirRows) {
  const Predictive predictive = from_probabilities({3, 1, 2}, {0.9, 0.1, 0.9, 0.1, 0.55, 0.45});
  EXPECT_NEAR(score_classes(predictive, vector_of({0, 0, 1})).ece, (2 * 0.1 + 0.55) / 3, 1e-12);
}

TEST(ClassScores, NllIsAMeanOverRows) {
  for (const Index rows : {1, 7}) {
    const Predictive uniform = from_logits({rows, 3, 10}, std::vector<double>(rows * 30));
    const Tensor labels({rows}, std::vector<std::uint8_t>(rows, 4));
    EXPECT_NEAR(score_classes(uniform, labels).nll, ln10, 1e-12);
  }
}

TEST(ClassScores, NllIsNeitherClippedNorOverflowed) {
  const ClassScores scores =
      score_classes(from_logits({1, 1, 3}, {1000, 0, -1000}), vector_of({1}));
  EXPECT_DOUBLE_EQ(scores.nll, 1000);
  EXPECT_EQ(scores.entropy, 0);
  EXPECT_EQ(score_classes(from_probabilities({1, 1, 2}, {1, 0}), vector_of({1})).nll, infinite);
}

TEST(ClassScores, ABrokenRowNeverLooksGood) {
  const ClassScores scores =
      score_classes(from_logits({2, 1, 2}, {9, 0, 9, not_a_number}), vector_of({0, 0}));
  EXPECT_THAT((std::vector{scores.accuracy, scores.nll, scores.brier, scores.ece, scores.entropy}),
              Each(IsNan()));
}

TEST(ClassScores, RefuseBadLabelsAndBins) {
  const Predictive predictive = from_logits({2, 1, 2}, {0, 0, 0, 0});
  const auto scoring = [&](const std::vector<double>& labels, Index bins = 15) {
    return [=] { score_classes(predictive, vector_of(labels), bins); };
  };
  for (const double label : {-1.0, 2.0, 0.5, not_a_number}) {
    EXPECT_THAT(scoring({0, label}), fails_with("a whole number from 0 to 1"));
  }
  EXPECT_THAT(scoring({0}), fails_with("the labels have shape [1]"));
  EXPECT_THAT(scoring({0, 0}, 0), fails_with("bins is 0"));
  const Predictive no_rows = from_logits({0, 1, 2}, {});
  EXPECT_THAT([&] { score_classes(no_rows, Tensor()); }, fails_with("no rows"));
}

TEST(RegressionScores, MatchAWorkedExample) {
  const std::vector<RegressionDraw> standard(1);
  const RegressionScores scores =
      score_regression(student_t_rows({standard, standard}), vector_of({1, -2}));
  EXPECT_EQ(scores.rows, 2);
  EXPECT_NEAR(scores.rmse, std::sqrt(2.5), 1e-12);
  EXPECT_NEAR(scores.nll, 1.25 + std::log(2 * std::numbers::pi) / 2, 1e-12);
  EXPECT_NEAR(scores.crps, (0.602441 + 1.452792) / 2, 1e-4);
  EXPECT_EQ(scores.coverage, 0.5);
  EXPECT_NEAR(scores.interval_width, 2 * 1.6448536, 1e-6);
}

TEST(RegressionScores, NllIsThatOfTheMixture) {
  // Cauchy densities at distances of 0 and 1.
  const Predictive predictive = student_t_row({{0, 1, 1}, {1, 1, 1}});
  EXPECT_NEAR(score_regression(predictive, vector_of({0})).nll, -std::log(0.75 / std::numbers::pi),
              1e-12);
  EXPECT_NEAR(score_regression(normal_row({{0, 1}, {0, 1}}), vector_of({1000})).nll, 500'000.919,
              1e-3);
}

TEST(RegressionScores, SeveralTargetsHaveAJointNll) {
  // One draw says (0, 100) and the other (50, 0). The row (0, 101) is near the first alone.
  const Predictive predictive{"normal",
                              {{"location", Tensor({1, 2, 2}, std::vector<double>{0, 100, 50, 0})},
                               {"scale", Tensor({1, 2, 2}, std::vector(4, 1.0))}}};
  const RegressionScores scores =
      score_regression(predictive, Tensor({1, 2}, std::vector<double>{0, 101}));
  const double half_a_peak = std::log(2) + std::log(2 * std::numbers::pi) / 2;
  EXPECT_NEAR(scores.targets.at(0).nll, half_a_peak, 1e-12);
  EXPECT_NEAR(scores.targets.at(1).nll, half_a_peak + 0.5, 1e-12);
  EXPECT_NEAR(scores.nll, 2 * half_a_peak + 0.5 - std::log(2), 1e-12);
  EXPECT_NEAR(scores.rmse, std::sqrt((25 * 25 + 51 * 51) / 2.0), 1e-12);

  EXPECT_THAT([&] { score_regression(predictive, vector_of({0})); }, fails_with("needs [1, 2]"));
  EXPECT_THAT([&] { select_target(predictive, 2); }, fails_with("no target 2"));
  EXPECT_THAT([] { select_target(from_logits({1, 1, 2}, {0, 0}), 0); }, fails_with("categorical"));
}

TEST(RegressionScores, AreInTheUnitsOfTheTarget) {
  const auto in_units = [](double unit) {
    return score_regression(student_t_row({{unit, unit, 3}, {2 * unit, unit / 2, 8}}),
                            vector_of({0.3 * unit}));
  };
  EXPECT_NEAR(in_units(10).rmse, 10 * in_units(1).rmse, 1e-12);
  EXPECT_NEAR(in_units(10).nll, in_units(1).nll + ln10, 1e-12);
  for (const double unit : {1e-20, 10.0, 1e20}) {
    EXPECT_NEAR(in_units(unit).crps / unit, in_units(1).crps, 1e-9);
    EXPECT_NEAR(in_units(unit).interval_width / unit, in_units(1).interval_width, 1e-6);
  }
}

TEST(RegressionScores, CoverageFollowsTheLevel) {
  // The targets are evenly spaced quantiles of the Cauchy distribution that predicts them.
  std::vector<double> targets(100);
  for (int row = 0; row < 100; ++row)
    targets[row] = std::tan(std::numbers::pi * (row - 49.5) / 100);
  const std::vector<RegressionDraw> cauchy{{0, 1, 1}};
  const Predictive predictive = student_t_rows(std::vector(100, cauchy));
  for (const double level : {0.5, 0.9, 0.98}) {
    EXPECT_DOUBLE_EQ(score_regression(predictive, vector_of(targets), level).coverage, level);
  }
}

TEST(RegressionScores, ABrokenRowNeverLooksGood) {
  const RegressionScores scores = score_regression(normal_row({{0, infinite}}), vector_of({0}));
  EXPECT_THAT((std::vector{scores.rmse, scores.nll, scores.crps, scores.coverage}), Each(IsNan()));
}

TEST(RegressionScores, RefuseBadTargetsAndLevels) {
  const Predictive predictive = normal_row({{0, 1}});
  const Tensor column({1, 1}, std::vector{0.0});
  const Tensor missing = vector_of({not_a_number});
  EXPECT_THAT([&] { score_regression(predictive, column); }, fails_with("shape [1, 1]"));
  EXPECT_THAT([&] { score_regression(predictive, missing); }, fails_with("targets[0] is nan"));
  EXPECT_THAT([&] { score_regression(predictive, vector_of({0}), 90); }, fails_with("level is 90"));
}

}  // namespace
}  // namespace dubito
