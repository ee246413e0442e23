#include "app/evaluate/shifted_rows.h"

#include <gmock/gmock.h>

#include "encoding/features.h"
#include "support/errors.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::Pointwise;

std::vector<float> shifted_line(const std::vector<float>& pixels, Shift shift, double severity) {
  const Shape shape{1, std::ssize(pixels), 1};
  const Tensor image({1, 1, shape[1], 1}, pixels);
  return as_floats(shifted_inputs(image, {.kind = Encoding::Kind::images, .image_shape = shape}, {},
                                  shift, severity, Key(), 0));
}

TEST(ShiftedImages, MatchTheirDefinitions) {
  EXPECT_THAT(shifted_line({10, 20, 30, 40}, Shift::translation, 0.5), ElementsAre(0, 0, 10, 20));
  EXPECT_THAT(shifted_line({0, 0, 0, 80}, Shift::contrast, 0.75), ElementsAre(15, 15, 15, 35));
  std::vector<float> spot(13);
  spot[6] = 100;
  const std::vector<float> blurred = shifted_line(spot, Shift::blur, 1);
  EXPECT_THAT(std::span(blurred).subspan(4, 3),
              Pointwise(FloatNear(0.02F), {5.40F, 24.20F, 39.91F}));
}

TEST(ShiftedImages, JpegLosesMoreAtALowerQuality) {
  std::vector<float> pixels(16);
  for (int i = 0; i < 16; ++i) pixels[i] = static_cast<float>(100 + i * 37 % 50);
  const auto error = [&](double severity) {
    float sum = 0;
    for (int i = 0; const float value : shifted_line(pixels, Shift::jpeg, severity))
      sum += std::abs(value - pixels[i++]) / 16;
    return sum;
  };
  EXPECT_LT(error(9), 1.5);
  EXPECT_GT(error(99), 8);
}

TEST(ShiftedTables, LoseWholeCellsOrMoveOnlyNumbers) {
  const Encoding encoding{.columns = {{.name = "size"},
                                      {.name = "shop",
                                       .kind = ColumnEncoding::Kind::category,
                                       .categories = {"a", "b"}}},
                          .imputes = true};
  const Tensor rows({1'000, 3}, std::vector<float>(3'000, 1));
  const Tensor gaps = shifted_inputs(rows, encoding, {}, Shift::missing, 0.3, Key(), 0);
  const Tensor moved = shifted_inputs(rows, encoding, {}, Shift::moved, 2, Key(), 0);
  double lost = 0;
  for (Index row = 0; row < 1'000; ++row) {
    lost += gaps[3 * row] == unknown_feature ? 1e-3 : 0;
    ASSERT_EQ(gaps[3 * row + 1], gaps[3 * row + 2]);
    ASSERT_EQ(moved[3 * row], moved[0]);
    ASSERT_EQ(moved[3 * row + 1], 1);
  }
  EXPECT_NEAR(lost, 0.3, 0.05);
  EXPECT_EQ(std::abs(moved[0] - 1), 2);
  EXPECT_THAT([&] { check_shift(Shift::jpeg, encoding); }, fails_with("jpeg is for images"));
  EXPECT_THAT([] { check_shift(Shift::missing, {.kind = Encoding::Kind::images}); },
              fails_with("missing is for tables"));
}

}  // namespace
}  // namespace dubito
