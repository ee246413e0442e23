#include <fmt/format.h>

#include "kernels/harness.h"

namespace dubito::kernels {
namespace {

template <class Source>
void check(Index features, Index count, Index lanes) {
  SCOPED_TRACE(fmt::format("{} features of {} bytes, {} rows", features, sizeof(Source), count));
  constexpr Index table_rows = 23;
  const Numbers values = uniform(table_rows * features, 1, 0, 256);
  const Tensor source({table_rows, features}, std::vector<Source>(values.begin(), values.end()));
  // The table's last row comes first, so that reading past it is always tried.
  std::vector<Index> rows(count);
  for (Index i = 0; i < count; ++i) rows[i] = (table_rows - 1 + 7 * i) % table_rows;

  Numbers expected(features * lanes);
  for (Index i = 0; i < features * lanes; ++i) {
    expected[i] = source[rows[std::min(i % lanes, count - 1)] * features + i / lanes];
  }
  for_each_table([&]<class T>(const Table<T>& kernels) {
    Array<T> tile(features * lanes);
    kernels.load_rows(source, rows, tile.data(), features, lanes);
    EXPECT_TRUE(agree(tile.numbers(), expected));
  });
}

TEST(LoadRows, TransposesAnyTypeAndRepeatsTheLastRow) {
  for (const Index features : {1, 2, 3, 7, 8, 13, 16, 17, 50}) {
    for (const Index count : {1, 16, 21, 48}) {
      check<std::uint8_t>(features, count, 48);
      check<float>(features, count, 48);
      check<double>(features, count, 48);
    }
    check<std::uint8_t>(features, 1, 1);
    check<double>(features, 1, 1);
  }
}

}  // namespace
}  // namespace dubito::kernels
