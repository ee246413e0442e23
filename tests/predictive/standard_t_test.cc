#include "predictive/standard_t.h"

#include <gtest/gtest.h>

#include <boost/math/distributions/students_t.hpp>
#include <numbers>

#include "support/predictives.h"

namespace dubito {
namespace {

/// From the centre to far beyond the table, off its knots.
std::vector<double> distances() {
  std::vector<double> points{0, std::nextafter(61.0, 0), 61};
  for (int step = -200; step < 500; ++step) points.push_back(std::exp(0.023 * step));
  return points;
}

void expect_tail(const StandardT& standard, double z, double exact) {
  const double tolerance = std::min(1e-9, std::max(2e-3 * exact, 2e-15));
  EXPECT_NEAR(standard.survival(z), exact, tolerance) << "z = " << z;
  EXPECT_NEAR(standard.survival(-z), 1 - exact, 1e-9) << "z = " << -z;
}

TEST(StandardT, MatchesTheIncompleteBetaFunction) {
  for (const double nu : {1.0, 2.0, 2.3, 5.0, 29.0, 31.0, 999.0, 1001.0, 1e6}) {
    SCOPED_TRACE(nu);
    const StandardT standard(nu);
    const boost::math::students_t exact(nu);
    for (const double z : distances()) expect_tail(standard, z, cdf(exact, -z));
    EXPECT_NEAR(standard.log_density(1.7), std::log(pdf(exact, 1.7)), 1e-11);
  }
}

TEST(StandardT, TendsToTheNormal) {
  for (const double nu : {1e15, 3e38, 1e308, infinite}) {
    SCOPED_TRACE(nu);
    const StandardT standard(nu);
    for (const double z : distances()) {
      expect_tail(standard, z, std::erfc(z / std::numbers::sqrt2) / 2);
    }
    EXPECT_NEAR(standard.log_density(3), -4.5 - std::log(2 * std::numbers::pi) / 2, 1e-12);
    EXPECT_NEAR(standard.variance(), 1, 1e-12);
  }
}

TEST(StandardT, ReachesBothEnds) {
  const StandardT standard(2);
  EXPECT_EQ(standard.survival(infinite), 0);
  EXPECT_EQ(standard.survival(1e200), 0);
  EXPECT_EQ(standard.survival(-infinite), 1);
}

}  // namespace
}  // namespace dubito
