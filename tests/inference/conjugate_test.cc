// Every method against posteriors that are known exactly.

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/fit.h"
#include "dubito/ops.h"
#include "support/graphs.h"

namespace dubito {
namespace {

struct Moments {
  std::array<double, 2> mean{};
  std::array<double, 2> variance{};
  double covariance = 0;

  [[nodiscard]] double correlation() const {
    return covariance / std::sqrt(variance[0] * variance[1]);
  }
};

/// Of draws [count, 1] or [count, 2].
Moments moments_of(const Tensor& draws) {
  const Index count = draws.shape()[0];
  const Index width = draws.size() / count;
  const double share = 1 / static_cast<double>(count);
  Moments moments;
  for (Index i = 0; i < draws.size(); ++i) moments.mean[i % width] += share * draws[i];
  const auto centred = [&](Index i) { return draws[i] - moments.mean[i % width]; };
  for (Index i = 0; i < draws.size(); ++i) {
    moments.variance[i % width] += share * centred(i) * centred(i);
    if (i % width == 1) moments.covariance += share * centred(i) * centred(i - 1);
  }
  return moments;
}

/// y = x . w + Normal(0, 1) with correlated inputs, and a prior strong enough to matter.
struct Regression {
  static constexpr Index rows = 96;
  static constexpr double prior_scale = 0.3;
  Model model;
  Data data;
  Moments exact;
  std::array<double, 2> precision_diagonal{};

  Regression() {
    std::vector<double> x = normal_numbers(Key(1), 2 * rows);
    std::vector<double> y = normal_numbers(Key(2), rows);
    double a = 1 / (prior_scale * prior_scale);
    double d = a;
    double b = 0;
    std::array<double, 2> xy{};
    for (Index i = 0; i < rows; ++i) {
      const double u = x[2 * i];
      const double v = x[2 * i + 1] = 0.6 * u + 0.8 * x[2 * i + 1];
      y[i] += 1.5 * u - v;
      a += u * u, b += u * v, d += v * v;
      xy[0] += u * y[i], xy[1] += v * y[i];
    }
    const double det = a * d - b * b;
    exact = {.mean = {(d * xy[0] - b * xy[1]) / det, (a * xy[1] - b * xy[0]) / det},
             .variance = {d / det, a / det},
             .covariance = -b / det};
    precision_diagonal = {a, d};
    data = {{"x", Tensor({rows, 2}, x)}, {"y", vector_of(y)}};
    const Value inputs = model.input("x", {2});
    model.random("y", Normal(dot(inputs, model.random("w", Normal(0, prior_scale), {2})), 1));
  }
};

// With 4,000 draws or more that are near independent, the standard errors are 0.016 sd for a mean
// and 2.2% for a variance. Noise wrong by a factor of 1.41 doubles the variances.
void expect_moments(const Moments& found, const Moments& exact) {
  for (const std::size_t i : {0, 1}) {
    EXPECT_NEAR(found.mean[i], exact.mean[i], 0.1 * std::sqrt(exact.variance[i]));
    EXPECT_NEAR(found.variance[i] / exact.variance[i], 1, 0.12);
  }
  EXPECT_NEAR(found.correlation(), exact.correlation(), 0.06);
}

void expect_exact_posterior(const Method& method, Index steps = 240'000, Index chains = 4) {
  const Regression problem;
  const FitOptions options{.steps = steps, .keep = 8'000 / chains, .batch = 32, .chains = chains};
  expect_moments(moments_of(fit(problem.model, problem.data, method, options).sample("w")),
                 problem.exact);
}

TEST(SlowConjugate, RecastAdaptive) { expect_exact_posterior(RecastAdaptive{}); }
TEST(SlowConjugate, Recast) { expect_exact_posterior(Recast{.rate = 0.05}); }
TEST(SlowConjugate, Sghmc) { expect_exact_posterior(Sghmc{.rate = 0.03}); }

// Its step decays, so many short chains mix better than a few long ones.
TEST(SlowConjugate, Sgld) { expect_exact_posterior(Sgld{.rate = 1}, 2'400, 400); }

TEST(Variational, FindsTheMeanAndTheMeanFieldVariance) {
  const Regression problem;
  Moments expected{.mean = problem.exact.mean};
  for (const std::size_t i : {0, 1}) expected.variance[i] = 1 / problem.precision_diagonal[i];
  const Posterior posterior = fit(problem.model, problem.data, Variational{}, {.batch = 32});
  expect_moments(moments_of(posterior.sample("w", {.draws = 10'000})), expected);
}

TEST(Map, FindsTheMode) {
  const Regression problem;
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Tensor mode =
        fit(problem.model, problem.data, Map{}, {.steps = 4'000, .precision = precision})
            .sample("w");
    EXPECT_THAT(numbers_of(mode),
                testing::Pointwise(testing::DoubleNear(1e-4), problem.exact.mean));
  }
}

TEST(SlowBatchSize, DoesNotChangeThePosterior) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 1)), 1));
  const Data data{{"y", vector_of(normal_numbers(Key(3), 1'000))}};
  for (const Index batch : {64, 100, 1'000}) {
    for (const Method& method : {Method(Sghmc{.rate = 0.02}), Method(Variational{})}) {
      const FitOptions options{.steps = 48'000, .keep = 4'000, .batch = batch};
      const Tensor draws = fit(model, data, method, options).sample("mu", {.draws = 4'000});
      // About 400 effective draws: 3.5% is one standard error. Without N/n the sd triples.
      EXPECT_NEAR(std::sqrt(moments_of(draws).variance[0]), 0.0316, 0.12 * 0.0316)
          << method.name() << ", batch " << batch;
    }
  }
}

TEST(SlowPositiveSite, IsSampledWithItsJacobian) {
  Model model;
  model.random("sigma", HalfNormal(2));
  const FitOptions options{.steps = 240'000, .keep = 2'000, .chains = 4};
  const Moments moments = moments_of(fit(model, {}, Sghmc{.rate = 0.05}, options).sample("sigma"));
  EXPECT_NEAR(moments.mean[0], 2 * std::sqrt(2 / std::numbers::pi), 0.1);
  EXPECT_NEAR(moments.variance[0], 4 * (1 - 2 / std::numbers::pi), 0.2);
}

// For q = Normal(m, s) on log sigma and a HalfNormal(1) prior, the ELBO is
// m + log s - exp(2 m + 2 s^2) / 2, whose peak has s^2 = 1/2 and m = -1/2.
TEST(Variational, FitsAPositiveSiteOnTheLogScale) {
  Model model;
  model.random("sigma", HalfNormal(1));
  std::vector<double> logs =
      numbers_of(fit(model, {}, Variational{}).sample("sigma", {.draws = 20'000}));
  for (double& draw : logs) draw = std::log(draw);
  const Moments moments = moments_of(vector_of(logs));
  EXPECT_NEAR(moments.mean[0], -0.5, 0.06);
  EXPECT_NEAR(moments.variance[0], 0.5, 0.06);
}

}  // namespace
}  // namespace dubito
