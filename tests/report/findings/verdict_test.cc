#include <gmock/gmock.h>

#include <cmath>

#include "report/report.h"
#include "report/sample_reports.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string said(const Report& report) {
  std::string text;
  for (const std::string& sentence : verdict(report)) text += sentence + '\n';
  return text;
}

std::string said_of(Trial trial, const Scores& changes = {}) {
  set_scores(trial, changes);
  return said(lone_report(trial));
}

/// With one score of the noise's last severity changed.
Trial under_noise(const std::string& key, double value) {
  Trial trial = class_trial();
  trial.shifted = {trial.shifted[0], trial.shifted[12]};
  set_score(trial.shifted[1].scores, key, value);
  return trial;
}

TEST(Verdict, PraisesASoundClassifier) {
  EXPECT_THAT(
      said_of(class_trial()),
      AllOf(StartsWith("The model is better than guessing. Accuracy is 90.0% against 10.0%"),
            HasSubstr("It is calibrated"), HasSubstr("spots its errors well"),
            HasSubstr("keeps pace with noise"), HasSubstr("keeps pace with rotation"),
            Not(HasSubstr("second data set"))));
}

TEST(Verdict, NeverPraisesAModelThatPredictsTheClassFrequencies) {
  const Scores dead{{"accuracy", 0.103}, {"confidence", 0.103}, {"nll", 2.301}, {"ece", 0.001}};
  EXPECT_THAT(said_of(class_trial(), dead),
              AllOf(StartsWith("The model is no better than guessing."),
                    Not(HasSubstr("It is calibrated")), Not(HasSubstr("keeps pace"))));
}

TEST(Verdict, CreditsGoodProbabilitiesOfARareClass) {
  EXPECT_THAT(said_of(class_trial(), {{"baseline_accuracy", 0.9}, {"baseline_nll", 0.325}}),
              StartsWith("The model is better than guessing."));
}

TEST(Verdict, TellsGoodLabelsFromGoodProbabilities) {
  EXPECT_THAT(said_of(class_trial(), {{"nll", HUGE_VAL}}),
              AllOf(HasSubstr("but its probabilities do not"), HasSubstr("NLL is ∞")));
}

TEST(Verdict, DoesNotCompareWithGuessingAConstantTarget) {
  EXPECT_THAT(said_of(class_trial(), {{"baseline_accuracy", 1}, {"baseline_nll", 0}}),
              HasSubstr("cannot be compared with guessing"));
}

TEST(Verdict, JudgesEceAgainstItsFloor) {
  const auto judged = [](double confidence, double ece, double floor) {
    return said_of(class_trial(), {{"confidence", confidence},
                                   {"ece", ece},
                                   {"ece_floor", floor},
                                   {"ece_floor_high", 1.5 * floor}});
  };
  EXPECT_THAT(judged(0.95, 0.05, 0.005), HasSubstr("It is overconfident."));
  EXPECT_THAT(judged(0.85, 0.05, 0.005), HasSubstr("It is underconfident."));
  EXPECT_THAT(judged(0.91, 0.01, 0.005), HasSubstr("It is slightly overconfident."));
  EXPECT_THAT(judged(0.90, 0.05, 0.005), HasSubstr("overconfident on some rows and under"));
  EXPECT_THAT(judged(0.95, 0.05, 0.04), HasSubstr("It is calibrated"));
  EXPECT_THAT(judged(0.95, 0.05, 0.2), HasSubstr("cannot be judged on so few rows"));
}

TEST(Verdict, JudgesCoverageAgainstItsBinomialError) {
  const auto judged = [](double coverage, Index rows) {
    Trial trial = regression_trial();
    trial.clean.rows = rows;
    return said_of(trial, {{"coverage", coverage}});
  };
  EXPECT_THAT(judged(0.875, 400), AllOf(HasSubstr("are calibrated"), HasSubstr("87.0% to 93.0%")));
  EXPECT_THAT(judged(0.875, 4000), HasSubstr("It is slightly overconfident."));
  EXPECT_THAT(judged(0.8, 400), HasSubstr("It is overconfident."));
  EXPECT_THAT(judged(0.99, 400), HasSubstr("It is underconfident."));
  EXPECT_THAT(judged(0.8, 10), HasSubstr("cannot be judged"));
}

TEST(Verdict, LooksAtTheOtherLevelsToo) {
  EXPECT_THAT(said_of(regression_trial(), {{"calibration_error", 0.08}}),
              HasSubstr("but not at others"));
  EXPECT_THAT(said_of(regression_trial(), {{"calibration_error", 0.04}}),
              HasSubstr("are calibrated, as far"));
}

TEST(Verdict, RepeatsOnTheSameRowsAddNoRows) {
  Report report = comparison({contender("a", {0, 0, 0, 0}, regression_trial)});
  EXPECT_THAT(said(report), HasSubstr("88.5% to 91.5%"));
  for (Trial& trial : report.contenders[0].trials) std::swap(trial.repeat, trial.split);
  EXPECT_THAT(said(report), HasSubstr("87.0% to 93.0%"));
}

TEST(Verdict, JudgesConformalSets) {
  EXPECT_THAT(said_of(class_trial(), {{"set_coverage", 0.897}, {"set_size", 1.25}}),
              AllOf(HasSubstr("sets hold."), HasSubstr("1.25 classes")));
  EXPECT_THAT(said_of(class_trial(), {{"set_coverage", 0.8}, {"set_size", 1}}),
              HasSubstr("sets fall short."));
}

Subgroup group_of(Index index, Index rows, double coverage) {
  return {index, rows, 1.0 * rows, 1.0 * rows, 0.5, 0.5, coverage};
}

TEST(Verdict, NeverSaysThatSetsHoldIfAClassIsMissed) {
  const auto judged = [](Index rows, double coverage, double in_a_tenth = 0.9) {
    Trial trial = class_trial();
    trial.clean.classes = {group_of(0, 9700, 0.93), group_of(1, rows, coverage)};
    trial.clean.tenths = {{group_of(0, 1000, 0.9), group_of(9, 1000, in_a_tenth)}};
    return said_of(trial, {{"set_coverage", 0.9}, {"set_size", 1}});
  };
  EXPECT_THAT(judged(300, 0), AllOf(HasSubstr("only 0.0% on the 300 rows of class \"dog\""),
                                    Not(HasSubstr("sets hold."))));
  EXPECT_THAT(judged(2, 0), HasSubstr("fall short for some classes"));
  EXPECT_THAT(judged(10, 0.8), HasSubstr("sets hold."));
  EXPECT_THAT(judged(300, 0.9, 0.5), AllOf(HasSubstr("unevenly"), Not(HasSubstr("sets hold."))));
}

TEST(Verdict, NeverPraisesIntervalsThatMissInOneTenth) {
  const auto judged = [](double coverage) {
    Trial trial = regression_trial();
    trial.clean.tenths = {{group_of(0, 360, 0.93), group_of(9, 40, coverage)}};
    return said_of(trial);
  };
  EXPECT_THAT(judged(0.6), AllOf(HasSubstr("only 60.0% on the 40 rows in tenth 10"),
                                 Not(HasSubstr("are calibrated"))));
  EXPECT_THAT(judged(0.85), HasSubstr("are calibrated"));
}

TEST(Verdict, CountsWeightedRowsForWhatTheyTell) {
  Trial trial = regression_trial();
  trial.clean.efficiency = 0.25;
  EXPECT_THAT(said_of(trial), HasSubstr("84.0% to 96.0%"));
}

TEST(Verdict, JudgesDetectionByEntropyAndNamesABetterMeasure) {
  EXPECT_THAT(said_of(class_trial(), {{"ood_auroc_entropy", 0.55}, {"ood_auroc_epistemic", 0.9}}),
              AllOf(HasSubstr("does not spot the second data set"),
                    HasSubstr("Epistemic uncertainty does better, with 0.900.")));
  EXPECT_THAT(said_of(regression_trial()), HasSubstr("partly spots its worst errors"));
}

TEST(Verdict, JudgesShift) {
  EXPECT_THAT(said_of(under_noise("entropy", 0.2)), HasSubstr("does not rise under noise"));
  EXPECT_THAT(said_of(under_noise("confidence", 0.7)), HasSubstr("but not enough"));
  EXPECT_THAT(said_of(under_noise("accuracy", 0.899)), HasSubstr("Noise hardly harms it."));
}

TEST(Verdict, JudgesRotationAtItsWorstAngle) {
  Trial trial = class_trial();
  set_score(trial.shifted[25].scores, "accuracy", 0.11);
  EXPECT_THAT(said_of(trial), HasSubstr("accuracy goes from 90.0% to 11.0%"));
}

TEST(Verdict, ScoresThatAreNotNumbersAreAFailure) {
  EXPECT_EQ(said_of(class_trial(), {{"nll", NAN}}),
            "There is no model to judge.\n"
            "The fit failed. Some of its predictions are not numbers.\n");
}

TEST(Verdict, PairsTrialsByTheirSplit) {
  // The splits differ by far more than the methods, so only pairing shows the lead.
  Report report =
      comparison({contender("b", {0.02, 0.33, 0.61}), contender("a", {0.00, 0.30, 0.59})});
  std::ranges::reverse(report.contenders[0].trials);
  EXPECT_THAT(said(report), AllOf(StartsWith("Pick a."),
                                  HasSubstr("3 paired trials the lead is 0.0233 ± 0.0033")));
}

TEST(Verdict, AllowsForHowFewTheTrialsAre) {
  // The lead is 3.5 standard errors, where three trials need 4.3.
  EXPECT_THAT(said(comparison({contender("a", {0, 0, 0}), contender("b", {0.1, 0.2, 0.3})})),
              AllOf(StartsWith("a leads, but not clearly."), HasSubstr("cannot tell from luck"),
                    HasSubstr("does not clearly beat, the fastest is b")));
  EXPECT_THAT(said(comparison({contender("a", {0}), contender("b", {0.5})})),
              AllOf(StartsWith("a leads, on one trial."), HasSubstr("It takes 30.0 s"),
                    HasSubstr("The fastest is b, with 5.00 s")));
}

TEST(Verdict, DoesNotPickAMethodThatSometimesFails) {
  Report report = comparison({contender("fragile", {0, 0}), contender("steady", {0.1, 0.1})});
  report.contenders[0].trials[1] = {.split = 1, .failure = "It diverged"};
  report.contenders[1].trials[1].warnings = {"R-hat is 1.4."};
  EXPECT_THAT(said(report),
              AllOf(StartsWith("Pick steady, the only method that never failed."),
                    HasSubstr("fragile failed in 1 of 2 fits. It diverged.\n"),
                    HasSubstr("steady gave a warning in 1 of 2 fits. R-hat is 1.4.")));
}

TEST(Verdict, PicksNoMethodWhoseNllIsInfinite) {
  Report report = comparison({contender("a", {0, 0}), contender("b", {0, 0})});
  set_scores(report.contenders[0].trials[0], {{"nll", HUGE_VAL}});
  EXPECT_THAT(said(report), StartsWith("Pick b."));
  set_scores(report.contenders[1].trials[1], {{"nll", HUGE_VAL}});
  EXPECT_THAT(said(report), StartsWith("No method can be recommended. Each has"));
}

TEST(Verdict, NamesTheMethodsThatOnlyGuess) {
  Report report = comparison({contender("a", {0}), contender("b", {0})});
  const Scores dead{{"accuracy", 0.1}, {"nll", 2.303}};
  set_scores(report.contenders[1].trials[0], dead);
  EXPECT_THAT(said(report), HasSubstr("No better than guessing: b."));
  set_scores(report.contenders[0].trials[0], dead);
  EXPECT_THAT(said(report), StartsWith("No method can be recommended."));
}

}  // namespace
}  // namespace dubito
