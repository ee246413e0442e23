#include "data/batches.h"

#include <gmock/gmock.h>

#include <set>

#include "data/row_split.h"

namespace dubito {
namespace {

std::vector<Index> all_rows(Index count) { return split_rows(count, 0, false, Key()).training; }

std::vector<Index> batch_at(Batches& batches, Index step) {
  const std::span<const Index> rows = batches.at(step);
  return {rows.begin(), rows.end()};
}

TEST(Batches, CoverEachRowOnceAPassInNearEqualParts) {
  Batches batches(all_rows(257), 128, Key(1));
  for (Index pass = 0; pass < 3; ++pass) {
    std::vector<Index> seen;
    for (Index step = 3 * pass; step < 3 * pass + 3; ++step) {
      EXPECT_THAT(batches.at(step).size(), testing::AnyOf(85, 86));
      for (const Index row : batches.at(step)) seen.push_back(row);
    }
    std::ranges::sort(seen);
    EXPECT_EQ(seen, all_rows(257));
  }
  EXPECT_EQ(Batches::largest(257, 128), 86);
}

TEST(Batches, DependOnTheStepAndNotOnWhatCameBefore) {
  Batches in_order(all_rows(100), 10, Key(1));
  Batches jumping(all_rows(100), 10, Key(1));
  const std::vector<Index> first = batch_at(in_order, 0);
  for (Index step = 1; step < 30; ++step) in_order.at(step);
  EXPECT_EQ(batch_at(in_order, 30), batch_at(jumping, 30));
  EXPECT_NE(batch_at(in_order, 30), first);
}

TEST(Batches, PutAnyRowFirstEquallyOften) {
  Batches batches(all_rows(4), 1, Key(1));
  std::vector<double> counts(4);
  for (Index pass = 0; pass < 10'000; ++pass) ++counts[batches.at(4 * pass)[0]];
  EXPECT_THAT(counts, testing::Each(testing::DoubleNear(2'500, 4 * 43.3)));  // 4 standard errors.
}

TEST(SplitRows, NeverValidatesOnATrainingRow) {
  for (const bool resample : {false, true}) {
    const RowSplit split = split_rows(1'000, 100, resample, Key(1));
    const std::set<Index> trained(split.training.begin(), split.training.end());
    EXPECT_EQ(split.training.size(), resample ? 1'000 : 900);
    EXPECT_NEAR(trained.size(), resample ? 632 : 900, resample ? 40 : 0);  // 1 - 1/e of the rows.
    EXPECT_EQ(std::set(split.validation.begin(), split.validation.end()).size(), 100);
    for (const Index row : split.validation) EXPECT_FALSE(trained.contains(row));
  }
}

TEST(RowSplit, KeepsGroupsWhole) {
  std::vector<Index> groups(200);
  for (Index row = 0; row < 200; ++row) groups[row] = row * 7 % 40;
  for (const bool resample : {false, true}) {
    const RowSplit split = split_rows(200, 20, resample, Key(1), groups);
    EXPECT_EQ(split.validation.size(), 20);
    EXPECT_EQ(split.training.size(), resample ? 200 : 180);
    for (const Index left_out : split.validation) {
      EXPECT_EQ(std::ranges::count(split.training, groups[left_out],
                                   [&](Index row) { return groups[row]; }),
                0);
    }
  }
}

}  // namespace
}  // namespace dubito
