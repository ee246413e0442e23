#include "report/drawing/chart.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "dubito/plots.h"
#include "report/drawing/marks.h"
#include "report/occurrences.h"
#include "support/errors.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> tick_labels(const Range& data, const Axis& axis = {}) {
  std::vector<std::string> labels;
  const Scale scale(axis, data);
  for (const AxisTick& tick : scale.ticks()) labels.push_back(tick.label);
  return labels;
}

TEST(Scale, HasRoundTicksAroundItsData) {
  EXPECT_THAT(tick_labels({-0.13, 0.3}), ElementsAre("−0.2", "−0.1", "0", "0.1", "0.2", "0.3"));
  EXPECT_THAT(tick_labels({0, 0.018}, {.percent = true}),
              ElementsAre("0.0%", "0.5%", "1.0%", "1.5%", "2.0%"));
  EXPECT_THAT(tick_labels({1e4, 7e5}), ElementsAre("0", "200k", "400k", "600k", "800k"));
  EXPECT_THAT(tick_labels({0, 1.4e6}), ElementsAre("0", "0.5M", "1.0M", "1.5M"));
  EXPECT_THAT(tick_labels({0, 1.4e-7}), ElementsAre("0", "5e-08", "1e-07", "1.5e-07"));
  EXPECT_THAT(tick_labels({-9, 999}, {.range = {0, 180}, .fixed = true, .step = 90}),
              ElementsAre("0", "90", "180"));
}

TEST(Scale, HasAFewDistinctTicksForAnyData) {
  for (const Range& data : {Range{}, Range{0, 0}, Range{5, 5}, Range{-1e99, 1e99},
                            Range{1e-300, 2e-300}, Range{1e9, 1e9 + 7}, Range{1, 1 + 1e-15}}) {
    const std::vector<std::string> labels = tick_labels(data);
    EXPECT_THAT(labels.size(), AllOf(::testing::Ge(2), ::testing::Le(8))) << data.highest;
    EXPECT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size()) << data.highest;
  }
}

/// Values from 0 to 10 on a square of 100 pixels.
std::string drawn(const Series& series) {
  const Scale scale({.range = {0, 10}, .fixed = true}, {});
  return draw_series(series, {scale, scale, 0, 100, 0, 100}, 0);
}

TEST(Marks, ALineBreaksWhereItHasNoValue) {
  EXPECT_THAT(drawn({.data = {{0, 1}, {1, 2.345}, {2, NAN}, {3, HUGE_VAL}, {4, 5}, {5, 5}}}),
              HasSubstr(R"(d="M0 90 10 76.6M40 50 50 50")"));
}

TEST(Marks, ABandGoesOutAlongItsTopAndBack) {
  EXPECT_THAT(drawn({.data = {{0, 5, 4, 6}, {10, 5, 3, 7}}}),
              HasSubstr(R"(d="M0 40 100 30 100 70 0 60z")"));
}

TEST(Marks, AnIntervalStopsAtTheEdge) {
  EXPECT_THAT(drawn({.mark = Mark::points, .data = {{2, 5, 4, HUGE_VAL}}}),
              HasSubstr(R"(d="M20 60V0")"));
}

TEST(Marks, APointBeyondTheEdgeIsNotMovedOntoIt) {
  EXPECT_THAT(drawn({.mark = Mark::points, .data = {{2, 15, 9, 20}}}),
              AllOf(HasSubstr(R"(d="M20 10V0")"), Not(HasSubstr("M20 0m"))));
}

TEST(Pens, FourteenDifferWithoutColour) {
  std::set<std::pair<Marker, bool>> looks;
  for (std::size_t i = 0; i < 14; ++i) looks.emplace(nth_pen(i).marker, nth_pen(i).broken);
  EXPECT_EQ(looks.size(), 14);
}

TEST(PlotCheck, StatesTheShareThatIsAtLeastTheObservedValue) {
  const std::vector<double> replicated{0, 1, 1, 2, 2, 2, 3, 4};
  const std::string svg = plot_check(replicated, 3, "zeros & <ones>");
  EXPECT_THAT(svg, AllOf(HasSubstr("p = 0.250"), HasSubstr("observed 3.00"),
                         HasSubstr(">zeros &amp; &lt;ones&gt;<"), HasSubstr("8 replicates")));
  EXPECT_EQ(occurrences(svg, "V216z"), 5);  // A bar for each count.
}

TEST(PlotCheck, DrawsAStatisticThatNeverVaries) {
  const std::string svg = plot_check(std::vector{0.5, 0.5}, 0.5, "mean");
  EXPECT_THAT(svg, AllOf(HasSubstr("p = 1.000"), Not(HasSubstr("nan"))));
  EXPECT_EQ(occurrences(svg, "V216z"), 1);
}

TEST(PlotCheck, RefusesWhatHasNoPValue) {
  EXPECT_THAT([] { plot_check({}, 1, "sd"); }, fails_with("\"sd\": there are no replicates"));
  EXPECT_THAT([] { plot_check(std::vector{1.0}, NAN, "sd"); }, fails_with("for the observed"));
  EXPECT_THAT([] { plot_check(std::vector<double>{NAN}, 1, "sd"); }, fails_with("the replicated"));
}

}  // namespace
}  // namespace dubito
