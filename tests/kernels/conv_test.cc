#include "kernels/harness.h"
#include "kernels/windows.h"

namespace dubito::kernels {
namespace {

/// A convolution's arrays, and what plain loops make of them.
struct Case {
  Case(const Convolution& layer, Index tile_lanes, bool with_bias, Numbers image)
      : shape(layer),
        lanes(tile_lanes),
        has_bias(with_bias),
        x(std::move(image)),
        weights(integers(shape.window.taps() * shape.filters, 2)),
        bias(integers(shape.filters, 3, has_bias ? 3 : 0)),
        dy(integers(shape.out_size() * lanes, 4)),
        start(integers((shape.window.taps() + 1) * shape.filters, 5)),
        y(dy.size()),
        dx(x.size()),
        total(start) {
    const int side = shape.pool ? 2 : 1;
    for (Index pixel = 0; pixel < shape.out_height() * shape.out_width(); ++pixel) {
      std::vector<std::vector<Covered>> rivals(std::size_t{shape.pool ? 4U : 1U});
      for (int i = 0; i < side * side; ++i) {
        rivals[i] = covered(shape.window, pixel / shape.out_width() * side + i / side,
                            pixel % shape.out_width() * side + i % side);
      }
      for (Index i = 0; i < shape.filters * lanes; ++i) {
        add_output(rivals, i / lanes, i % lanes, pixel * shape.filters * lanes + i);
      }
    }
  }

  /// Calls term(position in x, position in the weights) for each product of one sum.
  template <class Term>
  void for_each_term(const std::vector<Covered>& pixels, Index filter, Index lane,
                     const Term& term) const {
    const Index channels = shape.window.channels;
    for (const auto& [pixel, place] : pixels) {
      for (Index channel = 0; channel < channels; ++channel) {
        term((pixel * channels + channel) * lanes + lane,
             (place * channels + channel) * shape.filters + filter);
      }
    }
  }

  void add_output(const std::vector<std::vector<Covered>>& rivals, Index filter, Index lane,
                  Index output) {
    double best = -infinity;
    std::size_t winner = 0;
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      double sum = bias[filter];
      for_each_term(rivals[i], filter, lane,
                    [&](Index at, Index tap) { sum += x[at] * weights[tap]; });
      if (sum > best) winner = i;
      best = larger(best, sum);
    }
    y[output] = shape.relu ? larger(best, 0) : best;
    if (shape.relu && best <= 0) return;
    for_each_term(rivals[winner], filter, lane, [&](Index at, Index tap) {
      dx[at] += weights[tap] * dy[output];
      total[tap] += x[at] * dy[output];
    });
    total[shape.window.taps() * shape.filters + filter] += dy[output];
  }

  Convolution shape;
  Index lanes;
  bool has_bias;
  Numbers x, weights, bias, dy, start;
  Numbers y, dx, total;
};

template <class T>
void check_forward(const Table<T>& kernels, const Case& expected, std::uint8_t* routes) {
  const Array<T> x(expected.x);
  const Array<T> weights(expected.weights, 1);
  const Array<T> bias(expected.bias, 3);
  Array<T> y(std::ssize(expected.y));
  Array<T> scratch(kernels.conv_scratch(expected.shape, expected.lanes));
  kernels.conv(expected.shape, x.data(), weights.data(), expected.has_bias ? bias.data() : nullptr,
               y.data(), routes, scratch.data(), expected.lanes);
  EXPECT_TRUE(agree(y.numbers(), expected.y));
}

template <class T>
void check_gradients(const Table<T>& kernels, const Case& expected, const std::uint8_t* routes) {
  const Convolution& shape = expected.shape;
  const Array<T> x(expected.x);
  const Array<T> weights(expected.weights, 1);
  const Array<T> dy(expected.dy);
  Array<T> dx(std::ssize(expected.dx));
  Array<T> total(expected.start, 5);
  Array<T> input_scratch(kernels.conv_scratch(shape, expected.lanes));
  Array<T> parameter_scratch(kernels.conv_scratch(shape, expected.lanes));
  kernels.conv_input_gradient(shape, dy.data(), routes, weights.data(), dx.data(),
                              input_scratch.data(), expected.lanes);
  kernels.conv_parameter_gradient(shape, x.data(), dy.data(), routes, total.data(),
                                  parameter_scratch.data(), expected.lanes);
  EXPECT_TRUE(agree(dx.numbers(), expected.dx));
  EXPECT_TRUE(agree(total.numbers(), expected.total));
}

/// With and without each of ReLU and pooling, on a tile and on one row.
void check(const Window& window, Index filters, Index lanes = 16, bool has_bias = true) {
  for (const int variant : {0, 1, 2, 3}) {
    const Convolution shape{window, filters, variant % 2 == 1, variant >= 2};
    SCOPED_TRACE(fmt::format("{}, {} filters, relu {}, pool {}", describe(window), filters,
                             shape.relu, shape.pool));
    const Case expected(shape, lanes, has_bias, integers(image_size(window) * lanes, 1));
    const auto check_all = [&](const auto& kernels) {
      Array<std::uint8_t> record(shape.out_size() * lanes, 1);
      std::uint8_t* routes = variant == 0 ? nullptr : record.data();
      check_forward(kernels, expected, nullptr);
      check_forward(kernels, expected, routes);
      check_gradients(kernels, expected, routes);
    };
    for_each_table(check_all);
    with_bfloat16(check_all);
    const Case one_row(shape, 1, has_bias, integers(image_size(window), 1));
    for_each_table([&](const auto& kernels) { check_forward(kernels, one_row, nullptr); });
  }
}

TEST(Conv, MatchesPlainLoopsForEveryBlockShape) {
  for (Index filters = 1; filters <= 7; ++filters) {
    for (Index run = 1; run <= 7; ++run) {
      check({.height = 3, .width = 3, .channels = run, .kernel_height = 2}, filters);
    }
  }
}

TEST(Conv, MatchesPlainLoopsOnLeNet) {
  check({28, 28, 1, 5, 5, 1, 1, 2, 2}, 6);
  check({14, 14, 6, 5, 5, 1, 1, 0, 0}, 16);
}

TEST(Conv, TakesAnyStrideAndPadding) {
  check({9, 11, 2, 3, 2, 2, 3, 1, 0}, 5, 32);
  check({7, 6, 3, 2, 3, 3, 1, 0, 2}, 3, 48, false);
  check({8, 9, 1, 1, 1, 3, 4, 0, 0}, 2);  // Some pixels are never read.
  check({2, 3, 2, 2, 2, 1, 1, 4, 3}, 4);  // Some windows see only padding.
  check({2, 1, 3, 5, 4, 1, 1, 2, 3}, 3);  // The kernel is larger than the image.
}

TEST(Conv, TakesThinAndDeepImages) {
  check({1, 1, 1, 1, 1, 1, 1, 0, 0}, 1);  // Pooling leaves nothing.
  check({1, 131, 2, 1, 3, 1, 1, 0, 1}, 3);
  check({61, 2, 1, 3, 1, 1, 1, 0, 0}, 2);
  check({3, 3, 17, 3, 3, 1, 1, 1, 1}, 67);
}

TEST(Conv, FollowsRoutesWhenFiltersAreManyAndLinesAreLong) {
  for (Index lines = 1; lines <= 11; ++lines) {
    check({lines + 1, 3, 8, lines, 2, 1, 1, 0, 0}, lines == 1 ? 60 : 21);
  }
  check({9, 8, 15, 3, 3, 2, 1, 1, 2}, 24, 32);  // The last band is partly empty.
  check({6, 13, 5, 4, 3, 1, 3, 3, 0}, 19);
}

// Winograd's transforms only add and halve, so they too are exact on small whole numbers.
TEST(Conv, MatchesPlainLoopsOnThreeByThreeKernelsOfManyChannels) {
  check({4, 6, 24, 3, 3, 1, 1, 1, 1}, 24, 32);
  check({7, 7, 25, 3, 3, 1, 1, 0, 0}, 27, 16, false);  // Blocks hang over both edges.
  check({2, 1, 26, 3, 3, 1, 1, 2, 3}, 24, 48);         // Some patches see only padding.
  check({7, 5, 16, 3, 3, 1, 1, 1, 1}, 17, 32);         // Pooling drops a line and a column.
  check({3, 3, 19, 3, 3, 1, 1, 1, 1}, 16);
}

void check_rounding(const Table<float>& kernels, const Convolution& shape, Index lanes) {
  SCOPED_TRACE(fmt::format("{}, {} filters", describe(shape.window), shape.filters));
  Case expected(shape, lanes, true, integers(image_size(shape.window) * lanes, 1));
  expected.x = nudged(expected.x);
  expected.weights = nudged(expected.weights);
  Array<std::uint8_t> routes(shape.out_size() * lanes);
  check_forward(kernels, expected, routes.data());
  check_gradients(kernels, expected, routes.data());
}

TEST(Conv, RoundsFactorsToBfloat16) {
  const bool ran = with_bfloat16([](const Table<float>& kernels) {
    for (Index channels = 1; channels <= 6; ++channels) {
      for (Index filters = 4; filters <= 9; ++filters) {
        const Window window{5, 6, channels, 2, 3 + filters % 2, 1, 1, channels % 3, filters % 3};
        check_rounding(kernels, {window, filters, filters > 5, channels % 4 == 1}, 32);
      }
    }
    check_rounding(kernels, {{21, 17, 3, 3, 3, 2, 3, 1, 2}, 13, true, false}, 64);
    check_rounding(kernels, {{14, 14, 6, 5, 5, 1, 1, 0, 0}, 17, true, true}, 32);
    check_rounding(kernels, {{4, 3, 9, 1, 1, 1, 2, 0, 0}, 35, false, false}, 32);
  });
  if (!ran) GTEST_SKIP() << "The processor has no products of bfloat16.";
}

TEST(Conv, KeepsNanWithBfloat16) {
  constexpr Index lanes = 16;
  for (const Index channels : {3, 4}) {
    const Convolution shape{{3, 4, channels, 2, 3}, 5, true, true};
    const Index size = image_size(shape.window);
    for (Index element = 0; element < size; ++element) {
      Numbers image = integers(size * lanes, 1);
      image[element * lanes + element % lanes] = not_a_number;
      const Case expected(shape, lanes, true, image);
      with_bfloat16([&](const auto& kernels) { check_forward(kernels, expected, nullptr); });
    }
  }
}

TEST(Conv, KeepsNanFromAnyPixelOfAPooledBlock) {
  constexpr Index lanes = 16;
  for (const int variant : {1, 2, 3}) {
    const Convolution shape{{.height = 2, .width = 2}, 7, variant % 2 == 1, variant >= 2};
    Numbers image = integers(4 * lanes, 1);
    for (Index pixel = 0; pixel < 4; ++pixel) {
      image[pixel * lanes + pixel] = not_a_number;
      image[pixel * lanes + 4 + pixel] = infinity;
      image[pixel * lanes + 8] = pixel % 2 == 0 ? infinity : -infinity;
    }
    const Case expected(shape, lanes, true, image);
    for_each_table([&](const auto& kernels) {
      Array<std::uint8_t> routes(shape.out_size() * lanes);
      check_forward(kernels, expected, nullptr);
      check_forward(kernels, expected, routes.data());
    });
  }
}

}  // namespace
}  // namespace dubito::kernels
