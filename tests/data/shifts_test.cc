#include "data/shifts.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

namespace dubito {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

std::vector<float> floats(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

double mean_square(const std::vector<float>& values, double centre) {
  double sum = 0;
  for (const float value : values) sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size());
}

TEST(Shifts, FollowThePapersGrids) {
  EXPECT_EQ(severities(Shift::noise).size(), 13);
  EXPECT_EQ(severities(Shift::noise).back(), 1);
  EXPECT_EQ(severities(Shift::rotation)[1], 7.5);
  EXPECT_EQ(severities(Shift::rotation).back(), 180);
}

TEST(Shifts, PixelNoiseIsAVarianceOnTheUnitScaleAndIsClipped) {
  const Tensor grey({4, 50, 50, 1}, std::vector<std::uint8_t>(10'000, 128));
  EXPECT_NEAR(mean_square(floats(noisy_images(grey, {}, 0.01, Key(), 0)), 128) / 255 / 255, 0.01,
              5e-4);
  const auto [least, greatest] = std::ranges::minmax(floats(noisy_images(grey, {}, 1, Key(), 0)));
  EXPECT_EQ(least, 0);
  EXPECT_EQ(greatest, 255);
}

TEST(Shifts, ARowsNoiseDoesNotDependOnItsChunk) {
  const Tensor zeros({3, 2}, std::vector<double>(6));
  const Tensor whole = noisy_features(zeros, {true, false}, 1, Key(), 0);
  EXPECT_EQ(floats(noisy_features(zeros.rows(2, 1), {true, false}, 1, Key(), 2)),
            floats(whole.rows(2, 1)));
  EXPECT_NE(whole[0], whole[2]);
  EXPECT_EQ(whole[3], 0);
}

TEST(Shifts, RotationIsAnticlockwiseAboutTheCentre) {
  const Tensor image({1, 2, 2, 2}, std::vector<std::uint8_t>{1, 10, 2, 20, 3, 30, 4, 40});
  EXPECT_THAT(floats(rotated_images(image, {}, 90)),
              Pointwise(FloatNear(1e-4), {2, 20, 4, 40, 1, 10, 3, 30}));
  const Tensor wide({1, 1, 3, 1}, std::vector<float>{1, 2, 3});
  EXPECT_THAT(floats(rotated_images(wide, {}, 180)), Pointwise(FloatNear(1e-5), {3, 2, 1}));
  EXPECT_THAT(floats(rotated_images(wide, {.black = -1}, 90)),
              Pointwise(FloatNear(1e-5), {-1, 2, -1}));
  // At 30 degrees the right pixel comes from half a pixel off the image, and 0.87 across.
  EXPECT_NEAR(rotated_images(wide, {}, 30)[2], (2 + std::sqrt(0.75)) / 2, 1e-5);
}

TEST(Shifts, FindTheScaleOfPixels) {
  const auto white = [](std::vector<float> pixels) {
    return pixel_range({Tensor({2}, std::move(pixels))}).white;
  };
  EXPECT_EQ(white({0, 0.5}), 1);
  EXPECT_EQ(white({0, 200}), 255);
  EXPECT_EQ(white({-1, 3}), 3);
}

}  // namespace
}  // namespace dubito
