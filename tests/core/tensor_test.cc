#include "dubito/tensor.h"

#include <gmock/gmock.h>

#include "core/shape.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::ElementsAre;

Tensor three_by_two() { return {{3, 2}, std::vector<float>{1, 2, 3, 4, 5, 6}}; }

TEST(Shape, CountsElements) {
  EXPECT_EQ(element_count(Shape{}), 1);
  EXPECT_EQ(element_count(Shape{2, 3, 4}), 24);
  EXPECT_EQ(element_count(Shape{2, 0, 4}), 0);
}

TEST(Shape, RefusesLengthsThatCannotBe) {
  constexpr Index wraps_when_squared = Index{1} << 32;
  const Shape huge{wraps_when_squared, wraps_when_squared};
  const Shape negative{-2, -3};
  EXPECT_THAT([&] { element_count(huge); }, fails_with("too large"));
  EXPECT_THAT([&] { element_count(negative); }, fails_with("[-2, -3] has a negative length"));
}

TEST(Shape, GainsAndLosesAxes) {
  EXPECT_EQ(to_string(concatenated({5}, Shape{2, 3})), "[5, 2, 3]");
  EXPECT_EQ(to_string(without_first_axis({5, 2})), "[2]");
  EXPECT_EQ(to_string(without_first_axis({5})), "[]");
}

TEST(Shape, RoundsUpOnlyWhatIsLeftOver) {
  EXPECT_THAT((Shape{round_up(0, 8), round_up(8, 8), round_up(9, 8)}), ElementsAre(0, 8, 16));
}

TEST(Tensor, StartsEmpty) {
  EXPECT_EQ(Tensor().shape(), Shape{0});
  EXPECT_EQ(Tensor().size(), 0);
}

TEST(Tensor, ReadsEachTypeAsDouble) {
  EXPECT_EQ(Tensor({2}, std::vector<std::uint8_t>{1, 255})[1], 255);
  EXPECT_EQ(three_by_two()[4], 5);
  EXPECT_EQ(Tensor({}, std::vector{0.1})[0], 0.1);
}

TEST(Tensor, RefusesTheWrongCountOrType) {
  const auto short_of_values = [] { return Tensor({2, 2}, std::vector<float>(3)); };
  EXPECT_THAT(short_of_values, fails_with("needs 4 values, but was given 3"));
  EXPECT_THAT([] { return three_by_two().values<double>(); }, fails_with("float32, not float64"));
}

TEST(Tensor, RowsShareStorageAndKeepItAlive) {
  const Tensor whole = three_by_two();
  EXPECT_EQ(whole.rows(1, 1).values<float>().data(), whole.values<float>().data() + 2);

  const Tensor part = three_by_two().rows(1, 2);
  EXPECT_THAT(part.shape(), ElementsAre(2, 2));
  EXPECT_THAT(part.values<float>(), ElementsAre(3, 4, 5, 6));
}

TEST(Tensor, RowsStayInBounds) {
  EXPECT_EQ(three_by_two().rows(3, 0).size(), 0);
  for (const Shape& range : {Shape{2, 2}, Shape{-1, 1}, Shape{0, -1}, Shape{4, 0}}) {
    EXPECT_THAT([&] { return three_by_two().rows(range[0], range[1]); }, fails_with("[3, 2]"));
  }
  const Tensor scalar({}, std::vector{1.0});
  EXPECT_THAT([&] { return scalar.rows(0, 1); }, fails_with("shape []"));
}

}  // namespace
}  // namespace dubito
