#include <fmt/format.h>

#include "kernels/harness.h"

namespace dubito::kernels {
namespace {

void check_reduce(const Numbers& values, Index outer, Index count, Index inner) {
  SCOPED_TRACE(fmt::format("[{}, {}, {}]", outer, count, inner));
  Numbers sums(outer * inner, 0);
  Numbers maxima(outer * inner, -infinity);
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index at = i / (count * inner) * inner + i % inner;
    sums[at] += values[i];
    maxima[at] = larger(maxima[at], values[i]);
  }
  for_each_table([&]<class T>(const Table<T>& kernels) {
    const Array<T> x(values, 1);
    Array<T> out(outer * inner, 2);
    kernels.reduce(Reduction::sum, x.data(), out.data(), outer, count, inner);
    EXPECT_TRUE(agree(out.numbers(), sums));
    kernels.reduce(Reduction::max, x.data(), out.data(), outer, count, inner);
    EXPECT_TRUE(agree(out.numbers(), maxima));
  });
}

TEST(Reduce, MatchesPlainLoops) {
  for (const Index count : {0, 1, 2, 17, 64, 150}) {
    for (const Index inner : {1, 3, 16, 37}) {
      // All negative, so that a spare lane's zero would win.
      Numbers values = integers(3 * count * inner, 1, 500);
      for (double& value : values) value -= 501;
      check_reduce(values, 3, count, inner);
    }
  }
}

TEST(Reduce, KeepsNanAndInfinityFromAnyPlace) {
  constexpr Index count = 70;
  for (const Index inner : {1, 2}) {
    for (Index at = 0; at < count * inner; at += 3) {
      Numbers values = integers(count * inner, 1);
      values[at] = not_a_number;
      check_reduce(values, 1, count, inner);
    }
    check_reduce(Numbers(count * inner, -infinity), 1, count, inner);
  }
}

TEST(AddLanes, IgnoresSpareLanes) {
  constexpr Index lanes = 48;
  constexpr Index features = 19;
  for (const Index rows : {1, 15, 16, 33, 48}) {
    Numbers values = integers(features * lanes, 1);
    const Numbers start = integers(features, 2);
    Numbers expected = start;
    for (Index i = 0; i < features * lanes; ++i) {
      if (i % lanes < rows) {
        expected[i / lanes] += values[i];
      } else {
        values[i] = not_a_number;
      }
    }
    for_each_table([&]<class T>(const Table<T>& kernels) {
      const Array<T> tile(values);
      Array<T> total(start, 1);
      kernels.add_lanes(tile.data(), total.data(), features, rows, lanes);
      EXPECT_TRUE(agree(total.numbers(), expected));
    });
  }
}

TEST(Sums, MatchPlainLoops) {
  for (const Index count : {0, 1, 15, 64, 65, 1024, 3301}) {
    const Numbers values = integers(count, 1);
    double sum = 0;
    double distance = 0;
    for (const double value : values) {
      sum += value;
      distance += (value - 2) * (value - 2);
    }
    for_each_table([&]<class T>(const Table<T>& kernels) {
      const Array<T> x(values, 1);
      EXPECT_EQ(kernels.sum(x.data(), count), sum);
      EXPECT_EQ(kernels.squared_distance(x.data(), 2, count), distance);
    });
  }
}

TEST(Sums, DoNotDriftOverLongArrays) {
  constexpr Index count = 1 << 20;
  const Numbers values(count, 0.1F);
  for_each_table([&]<class T>(const Table<T>& kernels) {
    const Array<T> x(values);
    EXPECT_TRUE(agree({kernels.sum(x.data(), count)}, {values[0] * count}, 4 * epsilon<T>));
  });
}

TEST(Sums, DoNotDependOnAlignment) {
  const Numbers values = uniform(1500, 1, -1, 1);
  for_each_table([&]<class T>(const Table<T>& kernels) {
    const Array<T> aligned(values);
    for (Index offset = 1; offset < 16; ++offset) {
      const Array<T> x(values, offset);
      EXPECT_EQ(kernels.squared_distance(x.data(), T{1} / 3, 1500),
                kernels.squared_distance(aligned.data(), T{1} / 3, 1500));
    }
  });
}

}  // namespace
}  // namespace dubito::kernels
