#include "predictive/copula.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/errors.h"

namespace dubito {
namespace {

Copula copula_at(double r) { return Copula::of(std::vector{1.0, r, r, 1.0}).value(); }

TEST(Copula, HasTheDensityOfABivariateNormal) {
  const double r = 0.6;
  const double a = 0.3;
  const double b = -1.2;
  const double joint =
      -(a * a - 2 * r * a * b + b * b) / (2 * (1 - r * r)) - std::log1p(-r * r) / 2;
  EXPECT_NEAR(copula_at(r).log_ratio(std::vector{a, b}), joint + (a * a + b * b) / 2, 1e-12);
}

// Dunnett (1964) has 2.21 for two comparisons at 95%, whose correlation is a half.
TEST(Copula, ItsBoxNarrowsAsTheTargetsAgree) {
  EXPECT_NEAR(copula_at(0).joint_quantile(0.95), 2.236, 0.02);
  EXPECT_NEAR(copula_at(0.5).joint_quantile(0.95), 2.21, 0.02);
  EXPECT_NEAR(copula_at(-0.9999).joint_quantile(0.95), 1.96, 0.02);
}

TEST(Copula, RefusesWhatIsNoCorrelation) {
  for (const std::vector<double>& matrix : std::vector<std::vector<double>>{
           {1}, {1, 0, 0}, {1, 1, 1, 1}, {1, 0.5, 0.4, 1}, {2, 0, 0, 1}, {1, NAN, NAN, 1}}) {
    EXPECT_FALSE(Copula::of(matrix));
  }
  const Tensor ones({1, 1, 3}, std::vector{1.0, 1.0, 1.0});
  const Predictive three{"normal", {{"location", ones}, {"scale", ones}}, {}, {1, 0, 0, 1}};
  EXPECT_THAT([&] { copula_of(three); }, fails_with("positive definite"));
}

}  // namespace
}  // namespace dubito
