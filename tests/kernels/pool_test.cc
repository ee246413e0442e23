#include "kernels/harness.h"
#include "kernels/windows.h"

namespace dubito::kernels {
namespace {

constexpr Index pool_lanes = 32;

struct Result {
  Numbers y;
  Numbers dx;
};

/// The position of the first NaN, or else of the first largest number.
Index winner(const Numbers& x, const std::vector<Index>& positions) {
  Index best = positions.front();
  for (const Index at : positions) {
    if (std::isnan(x[at])) return at;
    if (x[at] > x[best]) best = at;
  }
  return best;
}

Result plain_pool(Pooling pooling, const Window& window, const Numbers& x, const Numbers& dy) {
  Result result{Numbers(dy.size()), Numbers(x.size())};
  const Index depth = window.channels * pool_lanes;
  for (Index output = 0; output < std::ssize(dy); ++output) {
    const Index pixel = output / depth;
    std::vector<Index> sources;
    for (const Covered& source :
         covered(window, pixel / window.out_width(), pixel % window.out_width())) {
      sources.push_back(source.pixel * depth + output % depth);
    }
    if (pooling == Pooling::max) sources = {winner(x, sources)};
    const auto count = static_cast<double>(sources.size());
    for (const Index at : sources) {
      result.y[output] += x[at];
      result.dx[at] += dy[output] / count;
    }
    result.y[output] /= count;
  }
  return result;
}

Numbers first_row(const Numbers& tile) {
  Numbers row(tile.size() / pool_lanes);
  for (std::size_t i = 0; i < row.size(); ++i) row[i] = tile[i * pool_lanes];
  return row;
}

void check(Pooling pooling, const Window& window, const Numbers& image) {
  SCOPED_TRACE(describe(window));
  const Index out_size = window.out_height() * window.out_width() * window.channels * pool_lanes;
  const Numbers slopes = integers(out_size, 2);
  const Result expected = plain_pool(pooling, window, image, slopes);
  for_each_table([&]<class T>(const Table<T>& kernels) {
    const Array<T> x(image);
    const Array<T> dy(slopes);
    Array<T> y(out_size);
    Array<T> dx(std::ssize(image));
    kernels.pool(pooling, window, x.data(), y.data(), pool_lanes);
    kernels.pool_gradient(pooling, window, x.data(), dy.data(), dx.data(), pool_lanes);
    const double rounding = pooling == Pooling::max ? 0 : 8 * epsilon<T>;
    EXPECT_TRUE(agree(y.numbers(), expected.y, 0, rounding));
    EXPECT_TRUE(agree(dx.numbers(), expected.dx, 0, rounding));

    const Array<T> row(first_row(image));
    Array<T> pooled(out_size / pool_lanes);
    kernels.pool(pooling, window, row.data(), pooled.data(), 1);
    EXPECT_TRUE(agree(pooled.numbers(), first_row(y.numbers())));
  });
}

TEST(Pool, MatchesPlainLoops) {
  for (const Window& window :
       {Window{5, 7, 3, 2, 2, 2, 2, 0, 0}, Window{6, 5, 2, 3, 3, 1, 2, 1, 1},
        Window{7, 9, 1, 2, 3, 3, 4, 1, 2}, Window{4, 3, 19, 4, 3, 1, 1, 0, 0},
        Window{1, 2, 1, 3, 4, 1, 1, 2, 1}, Window{}}) {
    for (const Pooling pooling : {Pooling::max, Pooling::average}) {
      check(pooling, window, integers(image_size(window) * pool_lanes, 1));
    }
  }
}

TEST(Pool, KeepsNanAndInfinity) {
  const Window window{2, 2, 1, 2, 2, 1, 1, 1, 1};
  Numbers image = integers(4 * pool_lanes, 1);
  for (Index pixel = 0; pixel < 4; ++pixel) {
    image[pixel * pool_lanes + pixel] = not_a_number;
    image[pixel * pool_lanes + 4 + pixel] = infinity;
    image[pixel * pool_lanes + 8] = -infinity;
  }
  check(Pooling::max, window, image);
  check(Pooling::average, window, image);
}

}  // namespace
}  // namespace dubito::kernels
