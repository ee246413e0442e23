#include <gmock/gmock.h>

#include "app/tables/cycles.h"
#include "app/tables/drift.h"
#include "encoding/columns/column_encoder.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

constexpr int days = 1'000;

/// SamplerStatistics of a line and a walk, whose variance over the whole record is `wander`.
Numbers record(Key key, double slope, double wander, double noise) {
  Numbers levels;
  double walk = 0;
  for (int day = 0; day < days; ++day) {
    walk += std::sqrt(wander / days) * sample_normal(key.with(day));
    levels.push_back(slope * day / days + walk +
                     noise * sample_normal(key.with("noise").with(day)));
  }
  return levels;
}

Numbers times(double length) {
  Numbers all;
  for (int day = 0; day < days; ++day) all.push_back(length * day / days);
  return all;
}

TEST(Drift, FollowsATrendAndFindsNoWalkInNoise) {
  const Drift drift = *estimate_drift(times(1), record(Key(1), 4, 0, 0.5));
  EXPECT_NEAR(drift.slope, 4, 0.2);
  EXPECT_LT(drift.wander + drift.slope_variance, 0.2);
}

TEST(Drift, MeasuresAWalkAndSeldomTakesItForATrend) {
  constexpr int records = 60;
  double wander = 0;
  double squared_slope = 0;
  for (int i = 0; i < records; ++i) {
    const Drift drift = *estimate_drift(times(1), record(Key(i), 0, 9, 0.3));
    wander += drift.wander / records;
    squared_slope += drift.slope * drift.slope / records;
  }
  EXPECT_NEAR(wander, 9, 1.5);
  EXPECT_LT(squared_slope, 9);  // Least squares would give 10.8.
}

TEST(Drift, NeedsSeveralTimes) {
  EXPECT_FALSE(estimate_drift(Numbers{0, 0, 0.5, 1, 1}, Numbers{1, 2, 3, 4, 5}));
}

Numbers periods_of(const Numbers& values, const Numbers& response) {
  ColumnEncoding column{.name = "when",
                        .lowest = values.front(),
                        .highest = values.back(),
                        .format = ColumnEncoding::Format::date};
  learn_cycles(column, values, {response});
  return column.array("periods");
}

TEST(Cycles, AreThoseThatTheDatesCanTeach) {
  const Numbers noise = record(Key(2), 0, 0, 1);
  EXPECT_EQ(periods_of(times(1.5), noise), Numbers{});
  EXPECT_EQ(periods_of(times(10), noise), Numbers{1});
  EXPECT_EQ(periods_of(times(40), noise), (Numbers{1, days_in_a_week}));
  EXPECT_EQ(periods_of(times(days), noise), Numbers{days_in_a_week});

  Numbers seasons = record(Key(3), 2, 0.2, 1);
  for (int day = 0; day < days; ++day)
    seasons[day] += std::cos(2 * std::numbers::pi * day / days_in_a_year);
  EXPECT_EQ(periods_of(times(days), seasons), (Numbers{days_in_a_week, days_in_a_year}));
}

TEST(Cycles, DoNotTakeAWalkForSeasons) {
  for (int i = 0; i < 30; ++i)
    EXPECT_EQ(periods_of(times(days), record(Key(i), 0, 100, 1)), Numbers{days_in_a_week});
}

}  // namespace
}  // namespace dubito
