#include "criticism/calibrator.h"

#include <gmock/gmock.h>

#include <numeric>

#include "criticism/scorecard.h"
#include "dubito/scores.h"
#include "posterior/calibration_file.h"
#include "posterior/conformal.h"
#include "support/errors.h"
#include "support/predictives.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

struct Rows {
  Predictive predictive;
  Tensor observed;
};

/// Two classes whose true log odds are Normal(shift, 2), and are reported times `factor`.
Rows binary_rows(int count, double factor, int seed, double shift = 0) {
  std::vector<double> logits;
  std::vector<double> labels;
  for (int row = 0; row < count; ++row) {
    const Key key = Key(seed).with(row);
    const double odds = shift + 2 * sample_normal(key);
    logits.insert(logits.end(), {0, factor * odds});
    labels.push_back(sample_uniform(key.with("label")) < 1 / (1 + std::exp(-odds)) ? 1 : 0);
  }
  return {from_logits({count, 1, 2}, logits), vector_of(labels)};
}

/// Draws at 9 and 11 with scale 1, of targets that lie `factor` times as far from 10 as they say.
Rows regression_rows(int count, double factor, int seed) {
  std::vector<double> targets(count);
  for (int row = 0; row < count; ++row) {
    const Key key = Key(seed).with(row);
    targets[row] = 10 + factor * ((key.with("side").bits() % 2 == 0 ? 1 : -1) + sample_normal(key));
  }
  return {student_t_rows(std::vector(count, std::vector<RegressionDraw>{{9}, {11}})),
          vector_of(targets)};
}

Calibration learn(const Rows& rows, bool by_class = false) {
  Calibrator calibrator(by_class);
  calibrator.add(rows.predictive, rows.observed);
  return calibrator.finish();
}

Scorecard scored(const Calibration& calibration, const Rows& rows) {
  Scorecard scorecard({.calibration = &calibration});
  scorecard.add(recalibrated(calibration.factors, rows.predictive), rows.observed);
  return scorecard;
}

double nll_after(const Calibration& calibration, const Rows& rows) {
  return *find_score(scored(calibration, rows).means(), "nll");
}

TEST(SlowTemperature, UndoesAKnownFactor) {
  for (const double factor : {3.0, 0.5}) {
    EXPECT_NEAR(learn(binary_rows(100'000, factor, 1)).factors[0] / factor, 1, 0.03);
  }
}

TEST(Temperature, NeverRaisesTheNllOfItsRows) {
  for (int seed = 0; seed < 20; ++seed) {
    const Rows rows = binary_rows(3 + seed, 0.3 * (1 + seed), seed);
    EXPECT_LE(nll_after(learn(rows), rows),
              score_classes(rows.predictive, rows.observed).nll + 1e-12);
  }
}

TEST(Temperature, StaysModerateIfAFewRowsAreAllRight) {
  EXPECT_GT(learn({from_logits({2, 1, 2}, {0, 2, 2, 0}), vector_of({1, 0})}).factors[0], 0.7);
}

TEST(Temperature, ActsOnTheMeanAndKeepsTheDrawsApart) {
  const Predictive split = from_probabilities({1, 3, 3}, {1, 0, 0, 1, 0, 0, 0, 1, 0});
  for (const double temperature : {0.5, 2.0}) {
    const ClassPrediction row = summarise_classes(recalibrated({{temperature}}, split)).front();
    const double odds = std::pow(2, 1 / temperature);
    EXPECT_NEAR(row.probabilities[0], odds / (1 + odds), 1e-12);
    EXPECT_EQ(row.probabilities[2], 0);
    EXPECT_GT(row.mutual_information, 0.2);
  }
}

TEST(Temperature, ScalesLogitsOfAnySize) {
  const Predictive extreme = recalibrated({{2.0}}, from_logits({1, 1, 3}, {1000, 0, -1000}));
  EXPECT_NEAR(score_classes(extreme, vector_of({1})).nll, 500, 1e-9);
}

TEST(SlowStretch, UndoesAKnownFactor) {
  for (const double factor : {3.0, 0.5}) {
    const Rows rows = regression_rows(10'000, factor, 1);
    const Calibration calibration = learn(rows);
    EXPECT_NEAR(calibration.factors[0] / factor, 1, 0.03);
    const RegressionPrediction row =
        summarise_regression(recalibrated(calibration.factors, rows.predictive)).front();
    EXPECT_NEAR(row.mean, 10, 1e-12);
    EXPECT_NEAR(row.epistemic_variance, std::pow(calibration.factors[0], 2), 1e-9);
    EXPECT_NEAR(row.aleatoric_variance, row.epistemic_variance, 1e-9);
  }
}

TEST(Conformal, TheThresholdCountsTheNewRowToo) {
  std::vector<double> scores(19);
  std::iota(scores.begin(), scores.end(), 1);
  EXPECT_EQ(conformal_threshold(scores, 0.9), 18);
  EXPECT_EQ(conformal_threshold(std::span(scores).first(6), 0.9), infinite);
  for (const double level : {0.5, 0.8, 0.9, 0.93, 0.95}) {
    const Index needed = conformal_rows_needed(level);
    EXPECT_EQ(conformal_threshold(std::span(scores).first(needed), level), needed);
    EXPECT_EQ(conformal_threshold(std::span(scores).first(needed - 1), level), infinite);
  }
}

TEST(SlowConformal, IntervalsHoldTheirLevelWhateverTheModel) {
  constexpr int repeats = 400;
  double coverage = 0;
  for (int seed = 0; seed < repeats; ++seed) {
    const Calibration calibration = learn(regression_rows(19, 4, seed));
    const Assessment found = scored(calibration, regression_rows(50, 4, -1 - seed)).assess();
    EXPECT_DOUBLE_EQ(found.coverage[17].y, *find_score(found.scores, "coverage"));
    coverage += found.coverage[17].y / repeats;
  }
  EXPECT_NEAR(coverage, 0.9,
              0.012);  // Three standard errors; a rank that is out by one gives 0.05.
}

TEST(SlowConformal, SetsByClassCoverARareClass) {
  enum class Sets { by_default, strictly_by_class, of_one_threshold };
  const auto rare_coverage = [](Sets sets) {
    double covered = 0;
    double rare = 0;
    for (int seed = 0; seed < 200; ++seed) {
      Calibration calibration =
          learn(binary_rows(400, 2, seed, -4.4), sets == Sets::strictly_by_class);
      if (sets == Sets::of_one_threshold) calibration.class_scores.clear();
      const Scorecard scorecard = scored(calibration, binary_rows(400, 2, -1 - seed, -4.4));
      for (const ClassRow& row : scorecard.class_rows()) {
        rare += row.label;
        covered += row.label * row.in_set;
      }
    }
    EXPECT_NEAR(rare / (200 * 400), 0.05, 0.01);
    return covered / rare;
  };
  for (const Sets sets : {Sets::by_default, Sets::strictly_by_class}) {
    EXPECT_THAT(rare_coverage(sets), ::testing::AllOf(::testing::Ge(0.9), ::testing::Le(0.95)));
  }
  EXPECT_LT(rare_coverage(Sets::of_one_threshold), 0.5);
}

/// Rows of these labels, whose true class has a logit of Normal(lead, 1) and the others Normal(0,
/// 1).
Rows labelled_rows(const std::vector<double>& labels, Index classes, double lead, int seed) {
  std::vector<double> logits;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    for (Index k = 0; k < classes; ++k) {
      logits.push_back(sample_normal(Key(seed).with(row).with(k)) + (k == labels[row] ? lead : 0));
    }
  }
  return {from_logits({std::ssize(labels), 1, classes}, logits), vector_of(labels)};
}

TEST(Conformal, ClassesOfFewRowsShareAThreshold) {
  std::vector<double> labels(600);
  for (int row = 0; row < 600; ++row) labels[row] = row % 200;
  const Rows held_out = labelled_rows(labels, 200, 3, 1);
  const Rows fresh = labelled_rows(labels, 200, 3, 2);
  const Scores pooled = scored(learn(held_out), fresh).means();
  EXPECT_NEAR(*find_score(pooled, "set_coverage"), 0.9, 0.052);  // Three standard errors.
  EXPECT_LT(*find_score(pooled, "set_size"), 20);
  EXPECT_EQ(*find_score(scored(learn(held_out, true), fresh).means(), "set_size"), 200);
}

TEST(Conformal, ALoneRareClassIsNotInEverySet) {
  std::vector<double> labels(100);
  labels[0] = labels[1] = 1;
  const Calibration calibration = learn(labelled_rows(labels, 2, 3, 1));
  const Rows plain{from_logits({1, 1, 2}, {6, 0}), vector_of({0})};
  EXPECT_EQ(*find_score(scored(calibration, plain).means(), "set_size"), 1);
}

// Leaving out each of a bag of rows in turn gives its coverage exactly, with no sampling error.
TEST(Conformal, SetsHoldOverallAndInEachLargeClassOfAnyBag) {
  constexpr double level = 0.75;  // Takes 3 rows, and so 4 of a bag.
  const std::vector<std::vector<int>> bags{{12, 1, 0},      {8, 3},       {8, 4, 2},
                                           {4, 3, 3, 1, 1}, {8, 4, 3, 1}, {2, 2, 2, 2, 2, 2},
                                           {16, 4, 4, 1, 1}};
  for (const std::vector<int>& counts : bags) {
    std::vector<double> labels;
    for (std::size_t k = 0; k < counts.size(); ++k) labels.insert(labels.end(), counts[k], k);
    const Index size = std::ssize(labels);
    for (int seed = 0; seed < 10; ++seed) {
      const Rows bag = labelled_rows(labels, std::ssize(counts), -2, seed);
      const auto row_of = [&](Index row) {
        return Rows{
            {"categorical", {{"logits", bag.predictive.parameters.at("logits").rows(row, 1)}}},
            bag.observed.rows(row, 1)};
      };
      std::vector<double> covered(counts.size());
      for (Index out = 0; out < size; ++out) {
        Calibrator calibrator(false);
        for (Index row = 0; row < size; ++row) {
          if (row != out) calibrator.add(row_of(row).predictive, row_of(row).observed);
        }
        const Calibration calibration = calibrator.finish();
        Scorecard scorecard({.level = level, .calibration = &calibration});
        scorecard.add(recalibrated(calibration.factors, row_of(out).predictive),
                      row_of(out).observed);
        covered[static_cast<Index>(labels[out])] += scorecard.class_rows().front().in_set;
      }
      EXPECT_GE(std::reduce(covered.begin(), covered.end()), level * size);
      for (std::size_t k = 0; k < counts.size(); ++k) {
        EXPECT_GE(covered[k], counts[k] >= 4 ? level * counts[k] : 0) << k;
      }
    }
  }
}

TEST(CalibrationFile, RefusesCountsThatDoNotMatchTheScores) {
  const Calibration calibration = learn(labelled_rows({0, 2, 2, 0, 2}, 3, 1, 0));
  TensorFile file;
  pack_calibration(calibration, file);
  std::string& json = file.metadata.at("calibration");
  const std::size_t counts = json.find("[2,0,3]");
  ASSERT_NE(counts, std::string::npos);
  for (const char* wrong : {"[2,0,4]", "[2,0,2]", "[-1, 6]"}) {
    json.replace(counts, 7, wrong);
    EXPECT_THAT([&] { unpack_calibration(file, std::nullopt); }, fails_with("do not match"));
  }
  EXPECT_THAT([&] { check_calibration(calibration, 4, 1); }, fails_with("does not suit"));
}

TEST(Calibrator, RefusesWhatItCannotLearnFrom) {
  EXPECT_THAT([] { learn(regression_rows(3, 1, 0), true); }, fails_with("has no classes"));
  EXPECT_THAT(
      [] {
        learn({from_logits({1, 1, 2}, {not_a_number, 0}), vector_of({0})});
      },
      fails_with("held-out row 1 is not finite"));
  EXPECT_THAT([] { check_calibration({{1.0}, {{2.0, 1.0}}}, 3, 1); }, fails_with("does not suit"));
  EXPECT_THAT([] { check_calibration({{1.0}, {{1.0}}, true}, 3, 1); }, fails_with("does not suit"));
}

}  // namespace
}  // namespace dubito
