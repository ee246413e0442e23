#include "data/batches.h"

#include <gmock/gmock.h>

#include <numeric>

namespace dubito {
namespace {

std::vector<Index> batch_at(Batches& batches, Index step) {
  const std::span<const Index> rows = batches.at(step);
  return {rows.begin(), rows.end()};
}

TEST(Batches, CoverEachRowOnceAPassInNearEqualParts) {
  Batches batches(257, 128, Key(1));
  std::vector<Index> all(257);
  std::iota(all.begin(), all.end(), 0);
  for (Index pass = 0; pass < 3; ++pass) {
    std::vector<Index> seen;
    for (Index step = 3 * pass; step < 3 * pass + 3; ++step) {
      EXPECT_THAT(batches.at(step).size(), testing::AnyOf(85, 86));
      for (const Index row : batches.at(step)) seen.push_back(row);
    }
    std::ranges::sort(seen);
    EXPECT_EQ(seen, all);
  }
  EXPECT_EQ(Batches::largest(257, 128), 86);
}

TEST(Batches, DependOnTheStepAndNotOnWhatCameBefore) {
  Batches in_order(100, 10, Key(1));
  Batches jumping(100, 10, Key(1));
  const std::vector<Index> first = batch_at(in_order, 0);
  for (Index step = 1; step < 30; ++step) in_order.at(step);
  EXPECT_EQ(batch_at(in_order, 30), batch_at(jumping, 30));
  EXPECT_NE(batch_at(in_order, 30), first);
}

TEST(Batches, PutAnyRowFirstEquallyOften) {
  Batches batches(4, 1, Key(1));
  std::vector<double> counts(4);
  for (Index pass = 0; pass < 10'000; ++pass) ++counts[batches.at(4 * pass)[0]];
  EXPECT_THAT(counts, testing::Each(testing::DoubleNear(2'500, 4 * 43.3)));  // 4 standard errors.
}

}  // namespace
}  // namespace dubito
