#include "distributions/bijection.h"

#include <gmock/gmock.h>

#include "distributions/support.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

/// By Gaussian elimination with partial pivoting.
double log_determinant(std::vector<Numbers> lines) {
  double total = 0;
  for (std::size_t k = 0; k < lines.size(); ++k) {
    const auto rest = std::span(lines).subspan(k);
    rest[0].swap(
        *std::ranges::max_element(rest, {}, [&](const Numbers& a) { return std::abs(a[k]); }));
    total += std::log(std::abs(rest[0][k]));
    for (Numbers& line : rest.subspan(1)) {
      const double factor = line[k] / rest[0][k];
      for (std::size_t j = k; j < lines.size(); ++j) line[j] -= factor * rest[0][j];
    }
  }
  return total;
}

TEST(EveryBijection, ReachesTheSupportWithItsJacobianAndInverse) {
  const Value four(vector_of({1, 2, 3, 4}));
  for (const Distribution& distribution :
       {Normal(0, 1), Gamma(2, 1), Beta(2, 3), Uniform(-four, square(four)), Dirichlet(four),
        Ordered(Flat(), 4), Ordered(HalfNormal(1), 4), Ordered(Uniform(-2, 5), 4),
        Mixture(four, Uniform(-four, four)), Truncated(Normal(0, 1), four),
        Truncated(Flat(), {}, 2), Truncated(Gamma(2, 1), {}, four),
        Ordered(Truncated(Normal(four, 1), 0.5), 4), Ordered(Truncated(Normal(0, 1), {}, -1), 4),
        LKJ(4, 1)}) {
    SCOPED_TRACE(Family::of(distribution).name);
    const bool is_matrix = distribution.support() == Support::correlation;
    const Shape site = is_matrix ? Shape{2, 4, 4} : Shape{2, 4};
    const Bijection bijection = bijection_onto(distribution).value_or(Bijection());
    const Value u = variable("u", {.shape = bijection.unconstrained_shape(site)});
    const Numbers centre = uniform_numbers(Key(), type_of(u).size());
    const auto run = [&](const Value& output, const Numbers& at) {
      return run_graph({output}, {{"u", Tensor(u.shape(), at)}})[0];
    };
    const Value x = bijection.constrain(u);
    ASSERT_EQ(x.shape(), site);
    EXPECT_THAT(run(in_support(distribution, x).value_or(1), centre), testing::Each(1));
    // Through other nodes, so that the inverse cannot just unwrap the map.
    EXPECT_THAT(run(bijection.unconstrain(-(-x)), centre),
                testing::Pointwise(testing::DoubleNear(1e-9), centre));

    // A simplex's density is over all its entries but the last, and a correlation matrix's over
    // its lower triangle.
    const Value below_diagonal(vector_of({4, 8, 9, 12, 13, 14}));
    const Value free = is_matrix ? gather(transpose(reshape(x, {2, 16})), below_diagonal)
                                 : slice(x, 0, u.shape().back());
    constexpr double step = 1e-5;
    std::vector<Numbers> jacobian;
    for (std::size_t k = 0; k < centre.size(); ++k) {
      Numbers moved = centre;
      moved[k] += step;
      Numbers& line = jacobian.emplace_back(run(free, moved));
      moved[k] -= 2 * step;
      std::ranges::transform(line, run(free, moved), line.begin(),
                             [](double above, double below) { return (above - below) / 2 / step; });
    }
    EXPECT_NEAR(run(bijection.log_jacobian(u), centre)[0], log_determinant(jacobian), 1e-6);
  }
}

TEST(Simplex, IsEvenAtZero) {
  const auto bijection = bijection_onto(Dirichlet(Value(vector_of({1, 2, 3, 4}))));
  EXPECT_THAT(run_graph({bijection.value_or(Bijection()).constrain(broadcast_to(0, {3}))})[0],
              testing::Each(testing::DoubleNear(0.25, 1e-15)));
}

}  // namespace
}  // namespace dubito
