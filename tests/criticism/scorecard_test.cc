#include "criticism/scorecard.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "criticism/calibration_error.h"
#include "criticism/pooling.h"
#include "criticism/ranking.h"
#include "criticism/trial.h"
#include "dubito/scores.h"
#include "support/predictives.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;

std::vector<double> noise(int count, int seed = 0) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = sample_normal(Key(seed).with(i));
  return values;
}

/// Confidences from 0.5 to 1, each right with that chance less `excess`.
std::vector<TopPrediction> predictions(int rows, double excess, int seed) {
  std::vector<TopPrediction> all;
  for (int row = 0; row < rows; ++row) {
    const Key key = Key(seed).with(row);
    const double confidence = 0.5 + sample_uniform(key) / 2;
    all.push_back({confidence, sample_uniform(key.with("right")) < confidence - excess});
  }
  return all;
}

TEST(CalibrationError, EqualConfidencesShareABinInAnyOrder) {
  for (const int run : {1, 50}) {
    std::vector<TopPrediction> tied(100);
    for (int row = 0; row < 100; ++row) tied[row] = {0.9, row / run % 2 == 0};
    EXPECT_NEAR(calibration_error(equal_mass_bins(tied, 15)), 0.4, 1e-12);
  }
}

TEST(CalibrationError, EqualMassBinsPartWhatEqualWidthsJoin) {
  const std::vector<TopPrediction> close{{0.64, true}, {0.61, false}, {0.63, true}, {0.62, false}};
  EXPECT_NEAR(calibration_error(equal_width_bins(close, 2)), 0.125, 1e-12);
  EXPECT_NEAR(calibration_error(equal_mass_bins(close, 2)), (0.615 + 0.365) / 2, 1e-12);
}

TEST(CalibrationError, TheFloorIsThatOfABinomial) {
  // E|mean - p| = sqrt(2 p (1 - p) / (pi n)), and its 95th percentile is 1.96 standard errors.
  const ErrorSpread spread =
      calibration_error_spread(std::vector(400, TopPrediction{0.8, true}), 15);
  EXPECT_NEAR(spread.floor, 0.01596, 0.0012);
  EXPECT_NEAR(spread.floor_high, 0.0392, 0.004);
}

TEST(SlowCalibrationError, TheIntervalHoldsTheTrueError) {
  int held = 0;
  for (int seed = 0; seed < 100; ++seed) {
    const ErrorSpread spread = calibration_error_spread(predictions(500, 0.2, seed), 5);
    held += spread.low <= 0.2 && 0.2 <= spread.high ? 1 : 0;
    EXPECT_NEAR(spread.high - spread.low, 0.084, 0.015);  // 3.92 standard errors of 0.0214.
  }
  EXPECT_GE(held, 88);
}

TEST(Ranking, AurocCountsATieAsAHalf) {
  EXPECT_DOUBLE_EQ(auroc({{2, true}, {3, true}, {1, false}, {2, false}}), 0.875);
  EXPECT_DOUBLE_EQ(auroc({{0, true}, {0, true}, {0, false}}), 0.5);
  EXPECT_TRUE(std::isnan(auroc({{1, false}})));
  EXPECT_TRUE(std::isnan(auroc({{not_a_number, true}, {1, false}})));
}

TEST(Ranking, RowsOfEqualDoubtShareTheirLoss) {
  EXPECT_THAT(selective_risks(std::vector{5.0, 1.0, 2.0, 2.0}, std::vector{1.0, 0.0, 1.0, 0.0}),
              ElementsAre(0, 0.25, DoubleEq(1.0 / 3), 0.5));
}

TEST(Scorecard, ChunksAndThreadsScoreAsTheWhole) {
  std::vector<double> labels(300);
  for (int row = 0; row < 300; ++row) labels[row] = row % 3;
  const Predictive regression{"normal",
                              {{"location", Tensor({300, 2}, noise(600))},
                               {"scale", Tensor({300, 2}, std::vector(600, 0.5))}}};
  for (const Predictive& whole : {from_logits({300, 4, 3}, noise(3600)), regression}) {
    Scorecard scorecard({.threads = 2});
    for (const auto& [first, count] : {std::pair<Index, Index>{0, 7}, {7, 293}}) {
      Predictive chunk = whole;
      for (auto& [name, tensor] : chunk.parameters) tensor = tensor.rows(first, count);
      scorecard.add(chunk, vector_of(labels).rows(first, count));
    }
    const auto expected = score_all(whole, vector_of(labels));
    const Scores scores = scorecard.assess().scores;
    EXPECT_EQ(scores.size(), expected.size());
    for (const auto& [key, value] : scores) EXPECT_EQ(value, expected.at(key)) << key;
  }
}

TEST(Pooling, SplitsScoreAsAllTheirRows) {
  std::vector<double> labels(30);
  for (int row = 0; row < 30; ++row) labels[row] = row < 12 ? 0 : 2;
  const Predictive regression{
      "normal",
      {{"location", Tensor({30, 1}, noise(30))}, {"scale", Tensor({30, 1}, std::vector(30, 1.0))}}};
  for (const Predictive& whole : {from_logits({30, 1, 3}, noise(90)), regression}) {
    const auto assess = [&](Index first, Index count) {
      Predictive part = whole;
      for (auto& [name, tensor] : part.parameters) tensor = tensor.rows(first, count);
      Scorecard scorecard({});
      scorecard.add(part, vector_of(labels).rows(first, count));
      return scorecard.assess();
    };
    const Assessment first = assess(0, 10);
    const Assessment rest = assess(10, 20);
    const std::vector parts{&first, &rest};
    const Scores all = assess(0, 30).scores;
    for (const std::string key : {"nll", "rmse", "baseline_nll", "baseline_accuracy",
                                  "baseline_rmse", "calibration_error", "ece"}) {
      const Scores pooled = key == "ece" ? pooled_calibration(parts) : pooled_scores(parts);
      EXPECT_NEAR(find_score(pooled, key).value_or(-1), find_score(all, key).value_or(-1), 1e-12)
          << key;
    }
  }
}

TEST(Scorecard, CoverageAtEveryLevelShowsNarrowIntervals) {
  constexpr int rows = 2000;
  Scorecard scorecard({});
  scorecard.add({"normal",
                 {{"location", Tensor({rows, 1}, std::vector(rows, 0.0))},
                  {"scale", Tensor({rows, 1}, std::vector(rows, 0.5))}}},
                vector_of(noise(rows)));
  const Assessment assessment = scorecard.assess();
  ASSERT_EQ(assessment.coverage.size(), 19);
  EXPECT_NEAR(assessment.coverage[9].y, 0.264, 0.03);  // P(|z| < 0.674 / 2)
  EXPECT_DOUBLE_EQ(assessment.coverage[17].y, *find_score(assessment.scores, "coverage"));
  EXPECT_NEAR(assessment.risk.at("std").front().y, *find_score(assessment.scores, "rmse"), 1e-12);
}

TEST(Scorecard, ABrokenRowLeavesNothingToPraise) {
  const auto scores = score_all(from_logits({2, 1, 2}, {9, 0, not_a_number, 0}), vector_of({0, 0}));
  EXPECT_TRUE(scores.contains("accuracy"));
  for (const auto& [key, value] : scores) EXPECT_TRUE(std::isnan(value)) << key;
}

TEST(Associations, AreOfEachShiftApart) {
  const auto level = [](const char* shift, double accuracy, double entropy) {
    return ShiftedScores{
        shift, 0, {{"accuracy", accuracy}, {"entropy", entropy}, {"epistemic", 0.1}}};
  };
  const std::vector levels{level("noise", 1, 0), level("noise", 0.5, 1), level("noise", 0, 2),
                           level("rotation", 1, 3), level("rotation", 2, 6)};
  const std::vector<Association> found = associations(levels);
  ASSERT_EQ(found.size(), 10);
  EXPECT_NEAR(found[0].pearson, -1, 1e-12);
  EXPECT_NEAR(found[0].cosine, 0.2, 1e-12);
  EXPECT_TRUE(std::isnan(found[1].pearson));
  EXPECT_NEAR(found[5].pearson, 1, 1e-12);
}

}  // namespace
}  // namespace dubito
