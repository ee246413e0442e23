#include "criticism/chains/mixing.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "criticism/chains/autocovariance.h"
#include "support/graphs.h"

namespace dubito {
namespace {

Mixing mixing_of(const std::vector<double>& draws, Index chains) {
  return MixingMeter(chains, std::ssize(draws) / chains).measure(draws);
}

/// Two chains of 500 independent draws, each changed by `change(draw, position)`.
Mixing changed(const auto& change) {
  std::vector<double> draws = normal_numbers(Key(1), 1'000);
  for (Index i = 0; i < 1'000; ++i) draws[i] = change(draws[i], i);
  return mixing_of(draws, 2);
}

TEST(RHat, IsNearOneForIndependentDrawsOnAnyScale) {
  const Mixing plain = changed([](double x, Index) { return x; });
  EXPECT_NEAR(plain.r_hat, 1, 0.01);
  EXPECT_EQ(changed([](double x, Index) { return std::exp(9 * x); }).ess, plain.ess);
}

TEST(RHat, SeesChainsThatAreStuckApart) {
  const Mixing apart = changed([](double x, Index i) { return x + (i < 500 ? -5 : 5); });
  EXPECT_GT(apart.r_hat, 1.1);
  EXPECT_LT(apart.ess, 10);
  EXPECT_EQ(changed([](double, Index i) { return i < 500 ? -5 : 5; }).r_hat, INFINITY);
  EXPECT_EQ(changed([](double, Index) { return 0.1; }).r_hat, INFINITY);
}

TEST(RHat, SeesADriftAndADifferenceInWidth) {
  EXPECT_GT(changed([](double x, Index i) { return x + 0.01 * (i % 500); }).r_hat, 1.1);
  EXPECT_GT(changed([](double x, Index i) { return i < 500 ? x : 4 * x; }).r_hat, 1.1);
}

TEST(RHat, DropsTheMiddleOfAnOddChainAndRefusesNan) {
  EXPECT_EQ(mixing_of({1, 5, 2, 7, 99, 3, 8, 4, 6}, 1).r_hat,
            mixing_of({1, 5, 2, 7, 3, 8, 4, 6}, 1).r_hat);
  EXPECT_TRUE(std::isnan(mixing_of({1, 5, 2, NAN, 3, 8, 4, 6}, 1).r_hat));
}

// An AR(1) chain is worth (1 - phi) / (1 + phi) of its draws. The estimate's sd is at most 6%.
TEST(Ess, MatchesThatOfAnAutoregression) {
  for (const double phi : {-0.3, 0.0, 0.8}) {
    std::vector<double> draws = normal_numbers(Key(2), 40'000);
    for (std::size_t i = 1; i < draws.size(); ++i) draws[i] += phi * draws[i - 1];
    EXPECT_NEAR(mixing_of(draws, 4).ess / (40'000 * (1 - phi) / (1 + phi)), 1, 0.15) << phi;
  }
}

// A sine's autocorrelation is a cosine, whose sum up to the first zero is period / pi. The ranks'
// normal scores lower that by a few percent.
TEST(Ess, CountsEveryLagOfASlowChain) {
  constexpr double period = 20'000;
  std::vector<double> draws(400'000);
  for (Index i = 0; i < std::ssize(draws); ++i) {
    draws[i] = std::sin(2 * std::numbers::pi * static_cast<double>(i) / period);
  }
  EXPECT_NEAR(mixing_of(draws, 1).ess / (400'000 * std::numbers::pi / period), 1, 0.15);
}

TEST(LaggedProducts, StayWithinEachSequence) {
  EXPECT_THAT(lagged_products(std::vector<double>{1, 2, 3, 4, -5, 6}, 3),
              testing::Pointwise(testing::DoubleNear(1e-12), {91.0, -42.0, 27.0}));
}

}  // namespace
}  // namespace dubito
