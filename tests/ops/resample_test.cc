#include "ops/resample.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "support/graphs.h"

namespace dubito {
namespace {

auto are_near(const std::vector<double>& expected) {
  return ::testing::Pointwise(::testing::DoubleNear(1e-12), expected);
}

/// The weight of each of `length` entries.
std::vector<double> weights_at(const Interpolation& filter, double place, Index length) {
  std::vector<double> weights(length);
  for (const auto& [entry, weight] : filter.at(place, length)) weights.at(entry) += weight;
  return weights;
}

TEST(Interpolation, HasTheWeightsOfItsFilter) {
  EXPECT_THAT(weights_at({}, 1.25, 4), are_near({0, 0.75, 0.25, 0}));
  EXPECT_THAT(weights_at({.widening = 2}, 1.5, 4), are_near({0.125, 0.375, 0.375, 0.125}));
  EXPECT_THAT(weights_at({.is_cubic = true}, 2, 4), are_near({0, 0, 1, 0}));
  EXPECT_THAT(weights_at({.is_cubic = true}, 1.5, 4),
              are_near({-1. / 16, 9. / 16, 9. / 16, -1. / 16}));
  EXPECT_THAT(weights_at({.is_cubic = true, .sharpness = -0.75}, 1.5, 4),
              are_near({-3. / 32, 19. / 32, 19. / 32, -3. / 32}));
}

TEST(Interpolation, DropsOrRepeatsWhatLiesBeyondAnEnd) {
  EXPECT_THAT(weights_at({.is_cubic = true}, 0.5, 3), are_near({9. / 17, 9. / 17, -1. / 17}));
  EXPECT_THAT(weights_at({.is_cubic = true, .repeats_edges = true}, 0.5, 3),
              are_near({8. / 16, 9. / 16, -1. / 16}));
}

TEST(ResizedImage, ShrinksOneAxisAndStretchesTheOther) {
  // Each pixel is the sum of {0, 70, 140, 70, 0, 140} across and {0, 100} down.
  const Value image(
      Tensor({2, 6, 1}, std::vector<double>{0, 70, 140, 70, 0, 140, 100, 170, 240, 170, 100, 240}));
  const Value resized = resized_image(image, 4, 3, /*is_cubic=*/false);
  ASSERT_EQ(resized.shape(), (Shape{4, 3, 1}));
  std::vector<double> expected;
  for (const double down : {0, 25, 75, 100}) {
    for (const double across : {50.0, 87.5, 70.0}) expected.push_back(down + across);
  }
  EXPECT_THAT(run_graph({resized})[0], are_near(expected));
}

TEST(Unstacked, GivesEachEntryInTurn) {
  const Value x(Tensor({5, 2}, std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(run_graph(unstacked(x)),
            (std::vector<std::vector<double>>{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}}));
}

}  // namespace
}  // namespace dubito
