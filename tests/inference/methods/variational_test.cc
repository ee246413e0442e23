// Guides for global sites, at their defaults, against posteriors that are known exactly.

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "posterior/contents.h"
#include "support/draws.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

/// The standard errors are then 0.005 sd for a mean and 0.35% for a deviation.
const DrawOptions many{.draws = 40'000};

Posterior fit_guide(const Model& model, const Data& data, const Guide& guide) {
  return fit(model, data, Variational{.guide = guide});
}

void expect_moments(const Numbers& series, double mean, double deviation, double tolerance = 0.05) {
  EXPECT_NEAR((mean_of(series) - mean) / deviation, 0, 2 * tolerance);
  EXPECT_NEAR(deviation_of(series) / deviation, 1, tolerance);
}

void expect_covariance(const Tensor& draws, const Numbers& exact) {
  const Index size = draws.shape()[1];
  for (Index i = 0; i < size * size; ++i) {
    const double unit = std::sqrt(exact[i / size * (size + 1)] * exact[i % size * (size + 1)]);
    EXPECT_NEAR(covariance_of(series_of(draws, i / size), series_of(draws, i % size)), exact[i],
                0.03 * unit);
  }
}

TEST(Guides, FullRankRecoversACovariance) {
  const Numbers covariance{4, 5.7, -0.05, 5.7, 9, -0.06, -0.05, -0.06, 0.01};
  Model model;
  model.random("z",
               MultivariateNormal(Value(vector_of({1, -2, 3})), Value(Tensor({3, 3}, covariance))));
  const Posterior posterior = fit_guide(model, {}, full_rank());
  expect_covariance(posterior.sample("z", many), covariance);
  EXPECT_NEAR(posterior.elbo().value(), 0, 1e-3);
}

TEST(Guides, LowRankRecoversItsFactor) {
  const Numbers factor{2, -1, 0.5, 3, -2};
  Numbers covariance(25);
  for (Index i = 0; i < 25; ++i)
    covariance[i] = factor[i / 5] * factor[i % 5] + (i % 6 == 0 ? 0.5 : 0);
  Model model;
  model.random("z",
               MultivariateNormal(Value(vector_of(Numbers(5))), Value(Tensor({5, 5}, covariance))));
  const Posterior posterior = fit(model, {}, Method("vi", {{"rank", 1}}, {{"guide", "low-rank"}}));
  expect_covariance(posterior.sample("z", many), covariance);

  const Data& table = PosteriorContents::of(posterior).table;
  const double sign = std::copysign(1, table.at("z:factor")[0]);
  for (Index i = 0; i < 5; ++i) {
    EXPECT_NEAR(sign * table.at("z:factor")[i] * std::exp(table.at("z:log_scale")[i]), factor[i],
                0.01);
  }
}

// There is no data, so the ELBO is minus the KL divergence from the banana.
TEST(SlowGuides, AFlowBeatsGaussiansOnACurvedPosterior) {
  Model model;
  model.random("b", Normal(square(model.random("a", Normal(0, 1))), 0.3));
  EXPECT_LT(fit_guide(model, {}, mean_field()).elbo().value(), -0.6);
  EXPECT_LT(fit_guide(model, {}, full_rank()).elbo().value(), -0.6);
  const Posterior bent = fit_guide(model, {}, flow());
  EXPECT_NEAR(bent.elbo().value(), 0, 0.03);
  expect_moments(series_of(bent.sample("a", many)), 0, 1);
}

TEST(Guides, AFlowSkewsASingleElement) {
  Model model;
  model.random("rate", Exponential(1));
  EXPECT_NEAR(fit_guide(model, {}, mean_field()).elbo().value(), -0.081,
              0.03);  // log(2 pi) / 2 - 1
  EXPECT_NEAR(fit_guide(model, {}, flow()).elbo().value(), 0, 0.01);
}

TEST(SlowGuides, GammaAndBetaFindTheirConjugatePosteriors) {
  Model model;
  model.random("count", Poisson(model.random("rate", Gamma(2, 1))));
  model.random("heads", Bernoulli(model.random("bias", Beta(1, 1))));
  const Data data{{"count", vector_of({3, 0, 4, 2, 1})}, {"heads", vector_of({1, 1, 0, 1, 1})}};
  Model own;
  own.random("rate", Gamma(exp(learnt(own, "log_shape")), exp(learnt(own, "log_rate"))));
  own.random("bias", Beta(own.random("a", HalfNormal(1)), own.random("b", HalfNormal(1))));

  const Posterior posterior = fit_guide(model, data, custom("*", own));
  expect_moments(series_of(posterior.sample("rate", many)), 2, std::sqrt(12) / 6);
  expect_moments(series_of(posterior.sample("bias", many)), 5.0 / 7, std::sqrt(10.0 / 8) / 7);
  const double counts = std::lgamma(12) - 12 * std::log(6) - std::log(6 * 24 * 2);
  EXPECT_NEAR(posterior.elbo().value(), counts + std::log(1.0 / 30), 0.15);
}

TEST(Guides, TheScoreFunctionFindsADiscretePosterior) {
  const Numbers prior{0.5, 0.2, 0.2, 0.1};
  Model model;
  const Value kind = model.random("kind", Categorical(log(Value(vector_of(prior)))));
  model.random("y", Normal(kind, 2));
  const Posterior posterior = fit(model, {{"y", vector_of({2, 3, 1})}}, Variational{});
  EXPECT_EQ(posterior.estimators().at("kind"), "score-function");

  Numbers joint = prior;
  for (Index k = 0; k < 4; ++k) {
    for (const double y : {2, 3, 1}) {
      joint[k] *=
          std::exp(-std::pow(y - static_cast<double>(k), 2) / 8) / std::sqrt(8 * std::numbers::pi);
    }
  }
  const double evidence = 4 * mean_of(joint);
  const Numbers draws = series_of(posterior.sample("kind", many));
  for (Index k = 0; k < 4; ++k) {
    EXPECT_NEAR(static_cast<double>(std::ranges::count(draws, k)) / 40'000, joint[k] / evidence,
                0.01);
  }
  EXPECT_NEAR(posterior.elbo().value(), std::log(evidence), 1e-3);
}

// Those of a Poisson count that were missed are Poisson too.
TEST(Guides, TheScoreFunctionServesACustomGuideForACount) {
  Model model;
  model.random("seen", Binomial(model.random("born", Poisson(20)), 0.25));
  Model own;
  own.random("born", Poisson(exp(learnt(own, "log_rate"))));
  const Posterior posterior = fit_guide(model, {{"seen", scalar(0)}}, custom("born", own));
  expect_moments(series_of(posterior.sample("born", many)), 15, std::sqrt(15), 0.02);
}

/// A line through 400 rows whose x is far from centred, in units of `x_unit` and `y_unit`. With
/// flat priors the posterior is all but least squares' own Gaussian.
void expect_least_squares(double x_unit, double y_unit, const Method& method, Index batch) {
  constexpr Index rows = 400;
  Numbers x = normal_numbers(Key(1), rows);
  Numbers y = normal_numbers(Key(2), rows);
  for (Index i = 0; i < rows; ++i) {
    y[i] = y_unit * (30 + 2 * (x[i] + 6) + y[i]);
    x[i] = x_unit * (x[i] + 6);
  }
  const double slope = covariance_of(x, y) / covariance_of(x, x);
  const double noise = std::sqrt(covariance_of(y, y) - slope * covariance_of(x, y));
  const double error = noise / deviation_of(x) / std::sqrt(rows);

  Model model;
  const Value line =
      model.random("level", Flat()) + model.random("slope", Flat()) * model.input("x");
  model.random("y", Normal(line, model.random("noise", HalfFlat())));
  const Posterior posterior =
      fit(model, {{"x", vector_of(x)}, {"y", vector_of(y)}}, method, {.batch = batch});
  const Numbers slopes = series_of(posterior.sample("slope", many));
  EXPECT_NEAR((mean_of(slopes) - slope) / error, 0, 0.1);
  EXPECT_NEAR(mean_of(series_of(posterior.sample("noise", many))) / noise, 1, 0.02);
  if (method.name() != "map") {
    EXPECT_NEAR(deviation_of(slopes) / error, 1, 0.1);
  }
}

TEST(SlowGuides, DefaultsNeedNoUnitScale) {
  for (const auto& [x_unit, y_unit] : {std::pair{1.0, 1.0}, {1.0, 1e4}, {1e3, 1e-3}, {1e-3, 1e2}}) {
    for (const Index batch : {400, 50}) {
      SCOPED_TRACE(::testing::Message() << x_unit << ", " << y_unit << ", batch " << batch);
      expect_least_squares(x_unit, y_unit, Variational{.guide = full_rank()}, batch);
      expect_least_squares(x_unit, y_unit, Map{}, batch);
    }
  }
}

TEST(Guides, KeepEachConstraint) {
  Model model;
  const Value shares = model.random("shares", Dirichlet(Value(vector_of({20, 30, 50}))));
  model.random("within", Uniform(0, model.random("limit", Gamma(50, 10))));
  model.random("y", Categorical(log(shares)));
  const Posterior posterior = fit_guide(model, {{"y", vector_of(Numbers(100))}}, full_rank());
  expect_moments(series_of(posterior.sample("shares", many)), 0.6, std::sqrt(0.24 / 201));
  expect_moments(series_of(posterior.sample("limit", many)), 5, std::sqrt(0.5));
  EXPECT_NEAR(mean_of(series_of(posterior.sample("within", many))), 2.5, 0.1);
}

TEST(Guides, EachSavesLoadsSamplesAndPredicts) {
  const ScratchFolder folder;
  const Task task = wave_task(40);
  Model own;
  own.random("hidden1.gate", Gamma(exp(learnt(own, "log_shape", {3}, 3)), 20));
  for (const Guide& guide :
       {low_rank(), full_rank("y.*"), flow(), {custom("*.gate", own), point("*.bias")}}) {
    const Posterior fitted = fit(task.model, task.data, Variational{.guide = guide}, {.steps = 20});
    fitted.save(folder / "model.dubito");
    const Posterior loaded = Posterior::load(folder / "model.dubito");
    EXPECT_EQ(loaded.estimators(), fitted.estimators());
    EXPECT_EQ(loaded.elbo().value(), fitted.elbo().value());
    const Tensor gates = loaded.sample("hidden1.gate");
    EXPECT_EQ(numbers_of(gates), numbers_of(fitted.sample("hidden1.gate")));
    EXPECT_GT(deviation_of(series_of(gates)), 0);
    EXPECT_EQ(numbers_of(loaded.predict(task.data).parameters.at("location")),
              numbers_of(fitted.predict(task.data).parameters.at("location")));
  }
  const Posterior plain = fit(task.model, task.data, Map{}, {.steps = 20});
  EXPECT_TRUE(plain.estimators().empty());
  EXPECT_FALSE(plain.elbo());
}

TEST(Guides, TakeOnlyTheirOwnOptions) {
  const Task task = wave_task(40);
  EXPECT_THAT(
      [&] {
        fit(task.model, task.data, Method("vi", {{"rank", 2}}));
      },
      fails_with("rank is for the guide low-rank, but guide is mean-field"));
}

TEST(HandWrittenMlp, GivesTheStockOnesDraws) {
  const Data data = wave_task(40).data;
  Model stock;
  Model by_hand;
  Value hidden = by_hand.input("x", {3});
  for (const std::string name : {"hidden1", "hidden2"}) {
    const Index fan_in = hidden.shape()[0];
    const double unit = 1 / std::sqrt(static_cast<double>(fan_in));
    const Value w =
        by_hand.random(name + ".weight", Normal(0, 2 * unit), {fan_in, 8}, {.spread = unit});
    hidden =
        relu(matmul(hidden, w) + by_hand.random(name + ".bias", Normal(0, 1), {8}, {.spread = 0}));
  }
  nn::regression_head(by_hand, "y", hidden);
  nn::regression_head(stock, "y", nn::mlp(stock, stock.input("x", {3}), {8, 8}));

  for (const Method& method :
       {Method(), Method(Variational{}), Method(Variational{.guide = low_rank()})}) {
    const auto draws = [&](const Model& model) {
      return numbers_of(fit(model, data, method, {.steps = 120}).sample("hidden2.weight"));
    };
    EXPECT_EQ(draws(by_hand), draws(stock));
  }
}

}  // namespace
}  // namespace dubito
