#include "ops/special_functions.h"

#include <gtest/gtest.h>

#include <cmath>

namespace dubito {
namespace {

TEST(BetaMass, JoinsItsLimitsForHugeParameters) {
  for (const auto& [alpha, beta] : {std::pair(1e6, 5e6), {3e6, 1e6}, {50, 1e12}, {1e12, 5e4}}) {
    const double sum = alpha + beta;
    for (const double z : {-2.0, 0.0, 1.0}) {
      const double x = (alpha + z * std::sqrt(alpha * beta / sum)) / sum;
      const double factor = 1 + 1e-12;
      EXPECT_NEAR(beta_mass(alpha * factor, beta * factor, x, /*above=*/true),
                  1 - beta_mass(alpha, beta, x, /*above=*/false), 1e-6)
          << alpha << ", " << beta << " at " << z;
    }
  }
  EXPECT_EQ(beta_mass(1e200, 1e200, 0.5, /*above=*/false), 0.5);
}

}  // namespace
}  // namespace dubito
