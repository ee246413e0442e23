#include <gmock/gmock.h>

#include "graph/leaves.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using testing::ElementsAre;
using testing::IsNan;

Value edge_rows(const Shape& shape) { return variable("x", {.shape = shape, .per_row = true}); }
Value weights(const Shape& shape) { return variable("w", {.shape = shape}); }

TEST(Shapes, FollowFromTheInputs) {
  EXPECT_EQ(type_of(edge_rows({4, 1}) + weights({3})), (Type{{4, 3}, true}));
  EXPECT_EQ(type_of(sum(weights({4, 3}), 0)), (Type{{3}, false}));
  EXPECT_EQ(type_of(dot(edge_rows({3}), weights({3}))), (Type{{}, true}));
  EXPECT_EQ(conv2d(edge_rows({9, 8, 2}), weights({3, 3, 2, 5}), {.stride = {2, 1}}).shape(),
            (Shape{4, 6, 5}));
  EXPECT_EQ(average_pool(edge_rows({7, 6, 2}), 3).shape(), (Shape{2, 2, 2}));
}

TEST(Shapes, ThatDoNotFitAreRefusedAtOnce) {
  const Value image = edge_rows({4, 4, 3});
  EXPECT_THAT([] { edge_rows({3}) + weights({4}); }, fails_with("add: the shapes [3] and [4]"));
  EXPECT_THAT([] { matmul(edge_rows({13}), weights({8, 2})); }, fails_with("[13] by [8, 2]"));
  EXPECT_THAT([] { dot(edge_rows({3}), weights({4})); }, fails_with("dot: cannot multiply"));
  EXPECT_THAT([] { reshape(edge_rows({6}), {4}); }, fails_with("[6] has 6 elements"));
  EXPECT_THAT([] { sum(edge_rows({6}), 1); }, fails_with("has no axis 1"));
  EXPECT_THAT([] { gather(1, 0); }, fails_with("needs a first axis"));
  EXPECT_THAT([] { weights({3, 0}); }, fails_with("has no elements"));
  EXPECT_THAT([&] { conv2d(image, weights({3, 3, 2, 1})); }, fails_with("has 3 channels"));
  EXPECT_THAT([&] { conv2d(image, weights({5, 5, 3, 1})); }, fails_with("does not fit"));
  EXPECT_THAT([&] { max_pool(image, {2, 2}, {.stride = {0, 1}}); }, fails_with("stride is 0"));
  EXPECT_THAT([&] { max_pool(image, {2, 2}, {.padding = {2, 0}}); }, fails_with("smaller than"));
}

TEST(Gather, GivesNanForAnIndexThatNamesNothing) {
  const Value found =
      gather(Value(vector_of({5, 6})), Value(vector_of({1, 2, -1, 0.5, std::nan("")})));
  EXPECT_THAT(run_graph({found})[0], ElementsAre(6, IsNan(), IsNan(), IsNan(), IsNan()));
}

TEST(StopGradient, PassesTheValueAndNoGradient) {
  const Value w = weights({});
  const Value y = w * stop_gradient(w);
  EXPECT_THAT(run_graph({y, gradients(y, {&w, 1})[0]}, {{"w", scalar(3)}}),
              ElementsAre(ElementsAre(9), ElementsAre(3)));
}

}  // namespace
}  // namespace dubito
