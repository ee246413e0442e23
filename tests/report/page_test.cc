#include <gmock/gmock.h>

#include <cmath>

#include "core/text.h"
#include "report/charts/charts.h"
#include "report/occurrences.h"
#include "report/report.h"
#include "report/sample_reports.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> figure_names(const Report& report) {
  std::vector<std::string> names;
  for (const Figure& figure : figures(report)) names.push_back(figure.name);
  return names;
}

std::string page_and_figures(const Report& report) {
  std::string all = html_page(report);
  for (const Figure& figure : figures(report)) all += figure.name + figure.svg;
  return all;
}

TEST(Figures, HaveStableNames) {
  EXPECT_THAT(figure_names(lone_report(class_trial())),
              ElementsAre("reliability", "shift-noise", "shift-rotation", "weights", "risk"));
  EXPECT_THAT(figure_names(lone_report(regression_trial())),
              ElementsAre("coverage", "risk", "predicted"));
}

TEST(Figures, AMethodKeepsItsColourWhenAnotherFails) {
  Report report = comparison({contender("first", {0}), contender("second", {0.1})});
  report.contenders[0].trials = {{.failure = "It diverged."}};
  for (const Figure& figure : figures(report)) {
    EXPECT_THAT(figure.svg, AllOf(HasSubstr(nth_pen(1).colour), Not(HasSubstr(nth_pen(0).colour)),
                                  HasSubstr(">second<")))
        << figure.name;
  }
}

TEST(Figures, PoolReliabilityByRowsAndCountOneRepeat) {
  Report report = comparison({contender("a", {0, 0})});
  std::vector<Trial>& trials = report.contenders[0].trials;
  std::swap(trials[1].repeat, trials[1].split);
  trials[0].clean.reliability = {{0, NAN, NAN}, {150, 0.8, 0.6}};
  trials[1].clean.reliability = {{0, NAN, NAN}, {50, 0.6, 0.2}};

  const Panel panel = reliability_chart(report, summarise(report)).panels.at(0);
  EXPECT_EQ(panel.series.at(0).data.at(0).label, "100");
  const Datum& bin = panel.series.at(1).data.at(0);
  EXPECT_NEAR(bin.x, 0.75, 1e-12);
  EXPECT_NEAR(bin.y, 0.5, 1e-12);
  EXPECT_NEAR(bin.low, 0.4038, 1e-4);  // Wilson's interval for 50 of 100.
}

TEST(Figures, AverageCurvesWhoseSplitsDifferInSize) {
  Report report = comparison({contender("a", {0, 0}, regression_trial)});
  report.contenders[0].trials[0].clean.risk["std"] = {{0.5, 1}, {1, 2}};
  report.contenders[0].trials[1].clean.risk["std"] = {{0.25, 2}, {1, 5}};
  const Datum half = risk_chart(report, summarise(report)).panels.at(0).series.at(0).data.at(0);
  EXPECT_DOUBLE_EQ(half.y, 2);
  EXPECT_DOUBLE_EQ(half.high, 3);
}

TEST(Figures, PutEveryMethodsWeightsInTheSameBins) {
  Report report = comparison({contender("wide", {0}), contender("narrow", {0})});
  report.contenders[0].trials[0].weights = {{"w", 0, 30, {0.5, 0.5}}};
  report.contenders[1].trials[0].weights = {{"w", 10, 12, {0.1, 0.1, 0.7, 0.1}}};
  const std::vector<Datum> narrow =
      weights_chart(report, summarise(report)).panels.at(0).series.at(1).data;
  EXPECT_DOUBLE_EQ(narrow.at(10).x, 10.5);
  EXPECT_NEAR(narrow.at(10).y, 0.25, 1e-12);
  EXPECT_DOUBLE_EQ(narrow.at(11).y, 1);
  EXPECT_DOUBLE_EQ(narrow.at(12).y, 0);
}

TEST(Page, ShowsMeansWithStandardErrorsAndMarksTheBest) {
  const std::string page =
      html_page(comparison({contender("a", {0.2, 0.4}), contender("b", {0, 0.1})}));
  EXPECT_THAT(page, AllOf(HasSubstr("<td>0.600 <span>± 0.100</span></td>"),
                          HasSubstr("<td><b>0.350</b> <span>± 0.050</span></td>"),
                          HasSubstr("<td><b>89.50%</b> <span>± 0.50</span></td>"),
                          HasSubstr("<td><b>8.00</b></td>")));
}

TEST(Page, TheBestCoverageIsTheNearestToTheLevel) {
  const Report report = comparison({contender("wide", {-0.27}, regression_trial),
                                    contender("near", {0.03}, regression_trial),
                                    contender("narrow", {0.3}, regression_trial)});
  EXPECT_THAT(html_page(report), AllOf(HasSubstr("<b>89.00%</b>"), HasSubstr("<td>99.00%</td>")));
}

TEST(Page, GivesEachShiftItsOwnCorrelations) {
  Trial trial = class_trial();
  trial.shifted = {{"noise", 0, {{"accuracy", 0.8}, {"entropy", 0}}},
                   {"noise", 1, {{"accuracy", 0.6}, {"entropy", 1}}},
                   {"rotation", 0, {{"accuracy", 0.8}, {"entropy", 1}}},
                   {"rotation", 90, {{"accuracy", 0.6}, {"entropy", 0}}}};
  EXPECT_THAT(
      html_page(lone_report(trial)),
      ContainsRegex("Under noise.*Entropy with accuracy</th><td>−1.00</td><td>0.60</td>.*"
                    "Under rotation.*Entropy with accuracy</th><td>1.00</td><td>0.80</td>"));
}

TEST(Page, ScoresEachOfSeveralTargets) {
  Trial trial = regression_trial();
  EXPECT_THAT(html_page(lone_report(trial)), Not(HasSubstr("Each target")));
  trial.clean.targets = {{{"rmse", 1.5}}, {{"rmse", 2.5}}};
  Report report = lone_report(trial);
  report.targets = {"heating", "cooling"};
  EXPECT_THAT(html_page(report), HasSubstr("cooling</th><td>2.50</td>"));
}

TEST(Page, CaptionsAnImageWithItsPredictionAndThenItsClass) {
  EXPECT_THAT(html_page(lone_report(class_trial())),
              ContainsRegex("<b>cat</b><br>52% sure<small>row 42</small><span[^>]*>actually dog"));
}

TEST(Page, LeavesOutSectionsWithNoData) {
  const std::string page = html_page(lone_report({.clean = {.rows = 5, .scores = {{"nll", 1}}}}));
  EXPECT_EQ(occurrences(page, "<h2>"), 2);
  EXPECT_THAT(page, Not(HasSubstr("<svg")));
  EXPECT_EQ(occurrences(html_page({}), "<h2>"), 1);
}

TEST(Page, KeepsEveryUsersTextAsText) {
  const std::string hostile = "<x>&\"\x01\xFF" + std::string(300, 'W');
  for (const auto trial_with : {class_trial, regression_trial}) {
    MethodTrials named = contender(hostile, {0, 0.1}, trial_with);
    for (Trial& trial : named.trials) {
      trial.warnings = {hostile};
      trial.weights = {bell(hostile, 1)};
      trial.clean.targets = {{{"rmse", 1}}};
      for (ShiftedScores& level : trial.shifted) level.shift = hostile;
    }
    Report report = comparison({named, named, {hostile, {{.failure = hostile}}}});
    report.title = hostile;
    report.facts = {{hostile, hostile}};
    std::ranges::fill(report.classes, hostile);
    std::ranges::fill(report.targets, hostile);

    const std::string all = page_and_figures(report);
    EXPECT_THAT(all, AllOf(HasSubstr(R"(&lt;x&gt;&amp;&quot;\x01\xff)"), Not(HasSubstr("<x")),
                           Not(HasSubstr("&\"")), Not(HasSubstr("\x01"))));
    EXPECT_TRUE(is_utf8(all));
  }
}

TEST(Page, DrawsNoCoordinateThatIsNotANumber) {
  for (const double wild : {double{NAN}, HUGE_VAL, -HUGE_VAL, 1e308, 0.0}) {
    for (const auto trial_with : {class_trial, regression_trial}) {
      MethodTrials broken = contender("broken", {0, 0.1}, trial_with);
      for (Trial& trial : broken.trials) {
        for (Score& score : trial.clean.scores) score.value = wild;
        set_score(trial.clean.scores, "nll", HUGE_VAL);
        for (ShiftedScores& level : trial.shifted) level.scores.back().value = wild;
        for (auto& [measure, curve] : trial.clean.risk) curve.back().y = wild;
        for (PredictedRow& row : trial.clean.predicted) row = {row.actual, wild, -wild, wild};
        trial.weights = {{"w", wild, wild, {1, 0}}};
      }
      const Report both = comparison({broken, contender("sound", {0}, trial_with)});
      EXPECT_THAT(page_and_figures(both) + page_and_figures(comparison({broken})),
                  Not(ContainsRegex(R"([^a-z](nan|inf)[^a-z])")))
          << wild;
    }
  }
}

}  // namespace
}  // namespace dubito
