#include "core/key.h"

#include <gtest/gtest.h>

#include <bit>
#include <set>

namespace dubito {
namespace {

TEST(Key, StartsAsSplitMix64Does) { EXPECT_EQ(Key(0).bits(), 0xe220a8397b1dcdaf); }

TEST(Key, DependsOnlyOnItsPath) {
  const Key root(7);
  EXPECT_EQ(root.with("noise").with(3).bits(), Key(7).with("noise").with(3).bits());
  EXPECT_NE(root.with(1).with(2).bits(), root.with(2).with(1).bits());
  EXPECT_NE(root.with("ab").with("c").bits(), root.with("a").with("bc").bits());
  EXPECT_NE(root.with("a").bits(), root.with(std::uint64_t{'a'}).bits());
  EXPECT_NE(root.with("").bits(), root.bits());
}

TEST(Key, GivesEachSeedChainAndStepItsOwnStream) {
  constexpr std::uint64_t count = 20;
  std::set<std::uint64_t> seen;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    for (std::uint64_t chain = 0; chain < count; ++chain) {
      for (std::uint64_t step = 0; step < count; ++step) {
        seen.insert(Key(seed).with(chain).with(step).bits());
      }
    }
  }
  EXPECT_EQ(seen.size(), count * count * count);
}

TEST(Key, NeighboursDifferInHalfTheirBits) {
  constexpr std::uint64_t steps = 10'000;
  double changed = 0;
  for (std::uint64_t step = 0; step < steps; ++step) {
    changed += std::popcount(Key().with(step).bits() ^ Key().with(step + 1).bits());
  }
  EXPECT_NEAR(changed / steps, 32, 0.16);  // Four standard errors.
}

}  // namespace
}  // namespace dubito
