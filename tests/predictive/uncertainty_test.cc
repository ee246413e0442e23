#include "dubito/uncertainty.h"

#include <gmock/gmock.h>

#include <numbers>

#include "support/errors.h"
#include "support/predictives.h"

namespace dubito {
namespace {

using std::numbers::ln2;
using testing::DoubleNear;
using testing::IsNan;
using testing::Pointwise;

constexpr double normal_95 = 1.6448536269514722;

auto near_each(const std::vector<double>& expected) {
  return Pointwise(DoubleNear(1e-12), expected);
}

ClassPrediction only_class_row(const Predictive& predictive) {
  return summarise_classes(predictive).at(0);
}

TEST(ClassMeasures, DrawsThatAreSureAndDisagreeAreAllEpistemic) {
  const ClassPrediction row = only_class_row(from_probabilities({1, 2, 2}, {1, 0, 0, 1}));
  EXPECT_EQ(row.prediction, 0);
  EXPECT_THAT((std::vector{row.confidence, row.entropy, row.expected_entropy,
                           row.mutual_information, row.aleatoric, row.epistemic}),
              near_each({0.5, ln2, 0, ln2, 0, 0.5}));
}

TEST(ClassMeasures, DrawsThatAgreeAreAllAleatoric) {
  const ClassPrediction row = only_class_row(from_logits({1, 2, 2}, {0, 0, 7, 7}));
  EXPECT_THAT((std::vector{row.entropy, row.expected_entropy, row.mutual_information, row.aleatoric,
                           row.epistemic}),
              near_each({ln2, ln2, 0, 0.5, 0}));
}

TEST(ClassMeasures, AverageProbabilitiesRatherThanLogits) {
  const ClassPrediction row =
      only_class_row(from_probabilities({1, 3, 2}, {1 - 1e-13, 1e-13, 0.1, 0.9, 0.1, 0.9}));
  EXPECT_EQ(row.prediction, 1);
  EXPECT_THAT(row.probabilities, near_each({0.4, 0.6}));
}

TEST(ClassMeasures, SurviveHugeFloat32Logits) {
  const Tensor logits({1, 1, 3}, std::vector<float>{1000, 0, -1000});
  const ClassPrediction row = only_class_row({"categorical", {{"logits", logits}}});
  EXPECT_THAT(row.probabilities, near_each({1, 0, 0}));
  EXPECT_EQ(row.entropy, 0);
  EXPECT_EQ(row.expected_entropy, 0);
}

TEST(ClassMeasures, MatricesHaveTheScalarsAsTraces) {
  const Predictive predictive = from_probabilities({2, 2, 2}, {1, 0, 1, 0, 0.9, 0.1, 0.5, 0.5});
  const UncertaintyMatrices matrices = uncertainty_matrices(predictive, 1);
  EXPECT_EQ(matrices.aleatoric.shape(), (Shape{2, 2}));
  EXPECT_THAT(matrices.aleatoric.values<double>(), near_each({0.17, -0.17, -0.17, 0.17}));
  EXPECT_THAT(matrices.epistemic.values<double>(), near_each({0.04, -0.04, -0.04, 0.04}));
  const ClassPrediction row = summarise_classes(predictive).at(1);
  EXPECT_THAT((std::vector{row.aleatoric, row.epistemic}), near_each({0.34, 0.08}));
}

TEST(ClassMeasures, ABrokenDrawSpoilsItsOwnRowOnly) {
  for (const double bad : {not_a_number, infinite, -infinite}) {
    const double other = bad < 0 ? bad : 0;
    const auto rows = summarise_classes(from_logits({2, 2, 2}, {5, 0, other, bad, 0, 0, 0, 0}));
    EXPECT_THAT((std::vector{rows[0].confidence, rows[0].entropy, rows[0].expected_entropy,
                             rows[0].mutual_information, rows[0].aleatoric, rows[0].epistemic}),
                testing::Each(IsNan()));
    EXPECT_EQ(rows[1].confidence, 0.5);
  }
}

TEST(ClassMeasures, RefuseAMalformedPredictive) {
  const auto summarising = [](const Predictive& given) {
    return [given] { summarise_classes(given); };
  };
  EXPECT_THAT(summarising(normal_row({{0, 1}})), fails_with("this one is \"normal\""));
  EXPECT_THAT(summarising({"categorical", {}}), fails_with("needs the parameter \"logits\""));
  EXPECT_THAT(summarising(from_logits({1, 2}, {0, 0})), fails_with("[rows, draws, classes]"));
  EXPECT_THAT(summarising(from_logits({1, 0, 2}, {})), fails_with("has no draws"));
  const Predictive no_rows = from_logits({0, 1, 2}, {});
  EXPECT_TRUE(summarise_classes(no_rows).empty());
  EXPECT_THAT([&] { uncertainty_matrices(no_rows, 0); }, fails_with("has 0 rows"));
}

TEST(RegressionMeasures, VariancesAddUp) {
  const double scale = std::sqrt(3);
  const RegressionPrediction row = summarise_regression(normal_row({{0, scale}, {2, scale}}))[0];
  EXPECT_THAT((std::vector{row.mean, row.std, row.aleatoric_variance, row.epistemic_variance}),
              near_each({1, 2, 3, 1}));
}

TEST(RegressionMeasures, StudentTHasMoreVarianceThanItsScale) {
  EXPECT_DOUBLE_EQ(summarise_regression(student_t_row({{0, 2, 3}}))[0].aleatoric_variance, 12);
}

TEST(RegressionMeasures, OneDrawGivesItsOwnQuantiles) {
  const RegressionPrediction row = summarise_regression(normal_row({{10, 2}}))[0];
  EXPECT_NEAR(row.lower, 10 - 2 * normal_95, 1e-6);
  EXPECT_NEAR(row.upper, 10 + 2 * normal_95, 1e-6);
}

TEST(RegressionMeasures, TwoDegreesOfFreedomHaveAnIntervalButNoVariance) {
  for (const double level : {1e-3, 0.5, 0.9, 0.999, 1 - 1e-9}) {
    const RegressionPrediction row = summarise_regression(student_t_row({{0, 1, 2}}), level)[0];
    const double exact = level * std::sqrt(2 / ((1 - level) * (1 + level)));
    EXPECT_NEAR(row.upper / exact, 1, 1e-5) << level;
    EXPECT_NEAR(row.lower / exact, -1, 1e-5) << level;
    EXPECT_EQ(row.std, infinite);
  }
}

TEST(RegressionMeasures, IntervalsComeFromTheMixtureNotItsMoments) {
  // Each mode has half the mass, so the 2.5% in each tail is 5% of one mode.
  const RegressionPrediction row = summarise_regression(normal_row({{0, 1}, {1e4, 3}}), 0.95)[0];
  EXPECT_NEAR(row.lower, -normal_95, 1e-6);
  EXPECT_NEAR(row.upper, 1e4 + 3 * normal_95, 1e-6);
}

TEST(RegressionMeasures, IntervalsLeaveEqualTailsOfAnUnevenMixture) {
  const auto cdf = [](double x) {
    const double cauchy = 0.5 + std::atan((x - 3) / 0.2) / std::numbers::pi;
    return (cauchy + std::erfc(-x / 2 / std::numbers::sqrt2) / 2) / 2;
  };
  const RegressionPrediction row = summarise_regression(student_t_row({{3, 0.2, 1}, {0, 2}}))[0];
  EXPECT_NEAR(cdf(row.lower), 0.05, 1e-8);
  EXPECT_NEAR(cdf(row.upper), 0.95, 1e-8);
}

TEST(RegressionMeasures, AScaleLostInRoundingGivesAPoint) {
  const RegressionPrediction row = summarise_regression(normal_row({{1e9, 1e-30}}))[0];
  EXPECT_EQ(row.lower, 1e9);
  EXPECT_EQ(row.upper, 1e9);
}

TEST(RegressionMeasures, ARowDoesNotDependOnItsNeighbours) {
  const std::vector<RegressionDraw> last{{0, 1, 3}, {1, 2, 9}};
  const auto rows = summarise_regression(student_t_rows({{{5, 1, 9}, {6, 1, 9}}, last}));
  EXPECT_EQ(rows[1].upper, summarise_regression(student_t_row(last))[0].upper);
}

TEST(RegressionMeasures, ABrokenDrawSpoilsItsOwnRowOnly) {
  const std::vector<RegressionDraw> broken{
      {not_a_number, 1}, {infinite, 1}, {0, infinite}, {0, 0}, {0, 1, 0}, {0, 1, not_a_number}};
  for (const RegressionDraw& bad : broken) {
    const auto rows = summarise_regression(student_t_rows({{{0, 1}, bad}, {{0, 1}, {0, 1}}}));
    EXPECT_THAT((std::vector{rows[0].mean, rows[0].std, rows[0].lower, rows[0].upper}),
                testing::Each(IsNan()));
    EXPECT_NEAR(rows[1].upper, normal_95, 1e-6);
  }
}

TEST(RegressionMeasures, RefuseAMalformedPredictiveOrLevel) {
  Predictive predictive = normal_row({{0, 1}});
  for (const double level : {0.0, 1.0, 90.0, not_a_number}) {
    EXPECT_THAT([&] { summarise_regression(predictive, level); }, fails_with("between 0 and 1"));
  }
  const auto summarise = [&] { summarise_regression(predictive); };
  predictive.family = "categorical";
  EXPECT_THAT(summarise, fails_with("predictive of amounts"));
  predictive.family = "student-t";
  EXPECT_THAT(summarise, fails_with("needs the parameter \"degrees_of_freedom\""));
  predictive.parameters["scale"] = Tensor({1, 2}, std::vector<float>{1, 1});
  EXPECT_THAT(summarise, fails_with("\"scale\" has shape [1, 2], but \"location\" has [1, 1]"));
}

}  // namespace
}  // namespace dubito
