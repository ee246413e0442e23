#include <gmock/gmock.h>

#include <numbers>

#include "dubito/scores.h"
#include "inference/exact.h"
#include "inference/problems.h"
#include "support/errors.h"

namespace dubito {
namespace {

// The best independent Gaussians have the exact means, and the precision's own diagonal.
TEST(SlowIvon, FindsTheMeanFieldOfTheConjugatePosterior) {
  const Line line;
  for (const double temperature : {1.0, 0.25}) {
    const Summary summary = summarise(
        fit(line.model, line.data, Ivon{.temperature = temperature}, {.keep = 4'000, .batch = 20}));
    expect_moments(summary, "a", {line.a().mean, std::sqrt(temperature / line.aa)});
    expect_moments(summary, "b", {line.b().mean, std::sqrt(temperature / line.bb)});
  }
}

TEST(SlowIvon, NeedsNoStandardUnits) {
  for (const double unit : {1e-4, 1e4}) {
    Model model;
    model.random("y", Normal(model.random("mu", Normal(0, 1e7)), unit));
    const Data data{{"y", vector_of({29 * unit, 30 * unit, 30 * unit, 31 * unit})}};
    expect_moments(summarise(fit(model, data, Ivon{}, {.keep = 4'000})), "mu",
                   {30 * unit, unit / 2});
  }
}

TEST(Ivon, WarnsOfTooFewSteps) {
  const Line line;
  EXPECT_THAT(fit(line.model, line.data, Ivon{}, {.steps = 600}).warnings(),
              testing::Contains(testing::HasSubstr("too little time")));
}

TEST(SlowSwag, CentresOnTheModeAndSaysWhatItsSpreadIs) {
  const Line line;
  const Posterior posterior = fit(line.model, line.data, Swag{}, {.batch = 8});
  const Summary summary = summarise(posterior);
  EXPECT_NEAR(summary.at("a").mean, line.a().mean, 0.1 * line.a().std);
  EXPECT_NEAR(summary.at("b").mean, line.b().mean, 0.1 * line.b().std);
  EXPECT_THAT(posterior.warnings(), testing::ElementsAre(testing::HasSubstr("swag's spread")));
}

/// Fits a network to the first 150 targets, with inputs that say nothing of them, and predicts the
/// rest.
constexpr Index fitted_noise = 150;
constexpr Index new_noise = 2'000;
Predictive predict_noise(const Method& method, const Tensor& y, bool classifies) {
  const Index inputs = classifies ? 40 : 10;
  const Tensor x({y.size(), inputs}, normal_numbers(Key(3), y.size() * inputs));
  Model model;
  const Value features = nn::mlp(model, model.input("x", {inputs}), {30});
  if (classifies) {
    nn::classification_head(model, "y", features, 2);
  } else {
    nn::regression_head(model, "y", features);
  }
  const Data data{{"x", x.rows(0, fitted_noise)}, {"y", y.rows(0, fitted_noise)}};
  return fit(model, data, method).predict({{"x", x.rows(fitted_noise, new_noise)}});
}

// The truth is Normal(0, 1), whose loss is 1.419. So few rows move one table's coverage by 0.04.
TEST(SlowGaussianOptimisers, CoverNewRowsOfSmallNoisyTables) {
  constexpr Index tables = 4;
  for (const std::string name : {"ivon", "swag"}) {
    SCOPED_TRACE(name);
    const auto scores = [&](const Method& method, Index table) {
      const Tensor y = vector_of(normal_numbers(Key(4 + table), fitted_noise + new_noise));
      return score_regression(predict_noise(method, y, false), y.rows(fitted_noise, new_noise));
    };
    double coverage = 0;
    for (Index table = 0; table < tables; ++table) {
      const RegressionScores usual = scores(Method(name), table);
      EXPECT_NEAR(usual.nll, 1.419, 0.1);
      coverage += usual.coverage / tables;
    }
    EXPECT_NEAR(coverage, 0.9, 0.05);
    EXPECT_GT(scores(Method(name, {{"validation", 0}}), 0).nll, 1.419 + 0.1);
  }
}

TEST(SlowGaussianOptimisers, StayUnsureOfACoin) {
  std::vector<double> tosses = uniform_numbers(Key(4), fitted_noise + new_noise, 0, 1);
  for (double& toss : tosses) toss = std::round(toss);
  const Tensor y = vector_of(tosses);
  for (const std::string name : {"ivon", "swag"}) {
    SCOPED_TRACE(name);
    const auto nll = [&](const Method& method) {
      return score_classes(predict_noise(method, y, true), y.rows(fitted_noise, new_noise)).nll;
    };
    EXPECT_NEAR(nll(Method(name)), std::numbers::ln2, 0.05);
    EXPECT_GT(nll(Method(name, {{"validation", 0}})), std::numbers::ln2 + 0.05);
  }
}

TEST(GaussianOptimisers, RefuseWhatCannotWork) {
  const Line line;
  EXPECT_THAT([&] { fit(line.model, line.data, Swag{}, {.batch = 40}); },
              fails_with("the noise of batches"));
  for (const Method& method : {Method(Ivon{}), Method(Swag{})}) {
    EXPECT_THAT([&] { fit(line.model, line.data, method, {.steps = 10, .warmup = 9}); },
                fails_with("no step to draw in"));
    const Blocks blocks{{.sites = "a", .method = method}, {.method = Nuts{}}};
    EXPECT_THAT([&] { fit(line.model, line.data, blocks); }, fails_with("the fit to itself"));
  }
}

}  // namespace
}  // namespace dubito
