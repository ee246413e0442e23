// What the table of ops cannot show: refusals, extreme arguments and noise.

#include <gmock/gmock.h>

#include <limits>
#include <set>

#include "graph/leaves.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/internal.h"
#include "ops/registry.h"
#include "ops/special_functions.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using testing::ElementsAre;

Value shaped(Shape shape) { return variable("x", {.shape = std::move(shape)}); }

TEST(Shapes, ThatDoNotFitAreRefused) {
  const Value matrix = shaped({2, 3});
  const Value square = shaped({3, 3});
  EXPECT_THAT([&] { slice(matrix, 2, 2); },
              fails_with("slice: 2 entries from entry 2 do not fit in an axis of length 3"));
  EXPECT_THAT([&] { slice(matrix, -1, 2); }, fails_with("do not fit"));
  EXPECT_THAT([&] { cumulative_sum(matrix, 2); }, fails_with("has no axis 2"));
  EXPECT_THAT([&] { concatenate({matrix, square}); }, fails_with("may differ only along axis 1"));
  EXPECT_THAT([&] { concatenate({}); }, fails_with("no parts"));
  EXPECT_THAT([&] { stack({matrix, square}); }, fails_with("[2, 3] and [3, 3] differ"));
  EXPECT_THAT([&] { transpose(shaped({3})); }, fails_with("fewer than two axes"));
  EXPECT_THAT([&] { permute(matrix, {0, 0}); }, fails_with("[0, 0] is not an order of the axes"));
  EXPECT_THAT([&] { permute(matrix, {0}); }, fails_with("is not an order of the axes of [2, 3]"));
  EXPECT_THAT([&] { choose(shaped({}), matrix, matrix); }, fails_with("takes a per-row scalar"));
  EXPECT_THAT([&] { broadcast_to(matrix, {3}); }, fails_with("[2, 3] does not fit in [3]"));
  EXPECT_THAT([&] { cholesky(matrix); }, fails_with("not that of a square matrix"));
  EXPECT_THAT([&] { solve_lower(square, shaped({2})); }, fails_with("cannot solve [3, 3] for [2]"));
  EXPECT_THAT([&] { compute(matrix + 1); }, fails_with("depends on \"x\""));
}

TEST(Shapes, ThatOnlyADamagedFileHoldsAreRefused) {
  constexpr Index huge = std::numeric_limits<Index>::max();
  const auto stored = [](const char* op, const std::vector<Shape>& shapes, const Shape& integers) {
    return [=] {
      std::vector<Value> inputs;
      inputs.reserve(shapes.size());
      for (const Shape& shape : shapes) inputs.push_back(shaped(shape));
      Node::make(*find_op(op), inputs, {.integers = integers});
    };
  };
  EXPECT_THAT(stored("slice", {{4}}, {0, huge, 2}), fails_with("do not fit"));
  EXPECT_THAT(stored("pad", {{4}}, {0, 1, 4}), fails_with("do not fit"));
  EXPECT_THAT(stored("pad", {{4}}, {0, 0, -huge - 1}), fails_with("do not fit"));
  EXPECT_THAT(stored("pad", {{4}}, {0, 0, huge}), fails_with("too large"));
  EXPECT_THAT(stored("broadcast_to", {{1}}, {0, -2}), fails_with("negative"));
  EXPECT_THAT(stored("pow", {{4}, {1}}, {}), fails_with("differ in shape"));
  EXPECT_THAT(stored("solve_lower", {{3, 3}, {3}}, {}), fails_with("cannot solve"));
  EXPECT_THAT(stored("solve_lower", {{2, 3, 3}, {4, 1, 3}}, {}), fails_with("cannot solve"));
  EXPECT_THAT(stored("matrix_product", {{2, 3}, {2, 3}}, {}), fails_with("cannot multiply"));
  EXPECT_THAT(stored("matrix_product", {{3}, {3}}, {}), fails_with("cannot multiply"));
}

TEST(Cholesky, OfAnIndefiniteMatrixIsNotFinite) {
  EXPECT_THAT(numbers_of(compute(cholesky(Value(Tensor({2, 2}, std::vector{1.0, 2.0, 2.0, 1.0}))))),
              ElementsAre(1, 0, 2, testing::IsNan()));
}

TEST(Quantiles, AreContinuousWhereTheirMethodChanges) {
  for (const double u : {0.001, 0.3, 0.98}) {
    EXPECT_NEAR(log_gamma_quantile(1e6 + 1e-6, u), log_gamma_quantile(1e6, u), 1e-9);
    EXPECT_NEAR(poisson_quantile(1e6 + 1e-6, u), poisson_quantile(1e6, u), 1);
    EXPECT_NEAR(binomial_quantile(4e6 + 1, 0, u), binomial_quantile(4e6, 0, u), 1);
  }
}

TEST(Quantiles, OfTheGammaHaveTheRightSlopeAtEveryScale) {
  for (const double a : {1e-4, 0.05, 1.0, 40.0, 1e5, 1e9}) {
    for (const double u : {1e-7, 0.4, 1 - 1e-7}) {
      const double step = 1e-4 * a;
      const double slope =
          (log_gamma_quantile(a + step, u) - log_gamma_quantile(a - step, u)) / (2 * step);
      EXPECT_NEAR(log_gamma_quantile_slope(a, log_gamma_quantile(a, u)) / slope, 1, 1e-6)
          << a << " " << u;
    }
  }
}

TEST(Quantiles, EndForAnyArgument) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double bad : {-1.0, infinity - infinity, infinity}) {
    EXPECT_FALSE(std::isfinite(log_gamma_quantile(bad, 0.3)));
    EXPECT_FALSE(std::isfinite(poisson_quantile(bad, 0.3)));
    EXPECT_FALSE(std::isfinite(binomial_quantile(bad, 0, 0.3)));
  }
  EXPECT_EQ(poisson_quantile(0, 0.99), 0);
  EXPECT_NEAR(poisson_quantile(1e30, 0.99), 1e30, 1e16);
  EXPECT_EQ(binomial_quantile(7, infinity, 0.01), 7);
  EXPECT_EQ(binomial_quantile(7, -infinity, 0.99), 0);
  EXPECT_EQ(binomial_quantile(0, 0, 0.99), 0);
}

TEST(UniformNoise, DiffersByStreamDrawRowAndTile) {
  const std::vector outputs{uniform_noise("a", {.per_row = true}),
                            uniform_noise("b", {.per_row = true})};
  std::set<double> seen;
  for (const Tensor& numbers : compute_draws(outputs, {.rows = 600, .draws = 3})) {
    for (const double number : numbers.values<double>()) seen.insert(number);
  }
  EXPECT_EQ(seen.size(), 2 * 3 * 600);
  EXPECT_GT(*seen.begin(), 0);
  EXPECT_LT(*seen.rbegin(), 1);
}

}  // namespace
}  // namespace dubito
