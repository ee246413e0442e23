#include <gmock/gmock.h>

#include <limits>

#include "graph/leaves.h"
#include "graph/passes.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "ops/streamline.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;

/// The gradient of the sum over all elements and rows, compiled as a fit's is.
std::vector<double> slope_of(const Value& terms, const Value& target, const Data& data,
                             Index count = 0) {
  const Value total = sum_to(sum(terms), {});
  return run_graph(streamline(gradients(fuse({&total, 1})[0], {&target, 1})), data, count)[0];
}

TEST(Comparisons, AreOneWhereTheyHold) {
  const Value x(vector_of({1, 2, 3, std::numeric_limits<double>::quiet_NaN()}));
  EXPECT_THAT(numbers_of(compute(x < 2)), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(numbers_of(compute(x <= 2)), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(numbers_of(compute(x > 2)), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(numbers_of(compute(x >= 2)), ElementsAre(0, 1, 1, 0));
}

TEST(Where, TakesAnyNumberButZeroForTrue) {
  const Value condition(vector_of({-1, 0, 0.5, 2}));
  EXPECT_THAT(numbers_of(compute(where(condition, 7, 3))), ElementsAre(7, 3, 7, 7));
  EXPECT_THAT([&] { where(condition, zeros({3}), 0); }, fails_with("where:"));
}

TEST(Where, KeepsTheOtherSidesNanOutOfTheGradient) {
  const Value x = variable("x", {.shape = {3}});
  const Value scale = variable("scale", {});
  const Data data{{"x", vector_of({-4, 0, 4})}, {"scale", scalar(2)}};
  const Value terms = where(x > 0, scale * sqrt(x) + 16 / x / scale, where(x < 0, log(-x), x));
  EXPECT_THAT(run_graph({terms}, data)[0], ElementsAre(DoubleEq(std::log(4)), 0, 6));
  EXPECT_THAT(slope_of(terms, x, data), ElementsAre(-0.25, 1, 0));
  EXPECT_THAT(slope_of(terms, scale, data), ElementsAre(1));
}

TEST(Where, GuardsThroughProductsAndFactors) {
  const Value x = variable("x", {.shape = {2}, .per_row = true});
  const Value w = variable("w", {.shape = {2}});
  const Data data{{"x", Tensor({3, 2}, std::vector{4.0, 9.0, -1.0, 1.0, 1.0, 16.0})},
                  {"w", vector_of({-1, 4})}};
  const Value has_roots = equal(sum(x < 0), 0);
  EXPECT_THAT(slope_of(where(has_roots, dot(sqrt(x), w), 0), w, data, 3), ElementsAre(3, 7));

  const Value roots = diagonal(cholesky(w * identity_matrix(2)));
  EXPECT_THAT(slope_of(where(sum(w < 0), w, roots), w, data), ElementsAre(1, 1));
}

TEST(Where, LetsTheNanOfTheSideTakenThrough) {
  const Value x = variable("x", {});
  EXPECT_TRUE(std::isnan(slope_of(where(x < 0, x * sqrt(x), 0), x, {{"x", scalar(-1)}})[0]));
}

}  // namespace
}  // namespace dubito
