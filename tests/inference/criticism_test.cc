// Metrics, predictive checks and summaries. They are tested here because most need a fit.

#include <numbers>

#include "inference/exact.h"
#include "posterior/contents.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

double score(const std::string& metric, const Predictive& predictive, const Tensor& observed) {
  return metric_named(metric)(predictive, observed);
}

TEST(Metrics, OfCountsUseTheMixtureOfTheDraws) {
  // The rows' rates are 1 or 3, and 4 or 6.
  const std::vector<double> log_rates{0, std::log(3), std::log(4), std::log(6)};
  const Predictive counts{"poisson", {{"log_rate", Tensor({2, 2}, log_rates)}}};
  const Tensor observed = vector_of({0, 1});
  const double first = (std::exp(-1) + std::exp(-3)) / 2;
  const double second = (4 * std::exp(-4) + 6 * std::exp(-6)) / 2;
  EXPECT_NEAR(score("log-likelihood", counts, observed), std::log(first * second) / 2, 1e-9);
  EXPECT_NEAR(score("mse", counts, observed), 10, 1e-9);
  EXPECT_NEAR(score("rmse", counts, observed), std::sqrt(10), 1e-9);
  EXPECT_NEAR(score("mae", counts, observed), 3, 1e-9);
  EXPECT_NEAR(score("r2", counts, observed), 1 - 10 / 0.25, 1e-9);
  EXPECT_THAT([&] { score("accuracy", counts, observed); }, fails_with("this one is \"poisson\""));
  EXPECT_THAT([&] { score("mse", counts, vector_of({1})); }, fails_with("have shape [1]"));
  EXPECT_THAT([] { metric_named("rsme"); }, fails_with("there is no metric \"rsme\""));
}

TEST(Metrics, OfClassesCountEachElementOfASite) {
  // One row, two draws and three coins, whose mean chances are 0.8, 0.3 and 0.6.
  std::vector<double> logits{0.9, 0.2, 0.8, 0.7, 0.4, 0.4};
  for (double& p : logits) p = std::log(p / (1 - p));
  const Predictive coins{"bernoulli", {{"logit", Tensor({1, 2, 3}, logits)}}};
  const Tensor tosses({1, 3}, std::vector<double>{1, 0, 0});
  EXPECT_NEAR(score("accuracy", coins, tosses), 2.0 / 3, 1e-9);
  EXPECT_NEAR(score("brier", coins, tosses), 2 * (0.04 + 0.09 + 0.36) / 3, 1e-9);
  EXPECT_NEAR(score("ece", coins, tosses), (0.2 + 0.3 + 0.6) / 3, 1e-9);
  EXPECT_NEAR(score("mae", coins, tosses), (0.2 + 0.3 + 0.6) / 3, 1e-9);

  const Predictive labels = from_probabilities({2, 1, 2}, {0.9, 0.1, 0.6, 0.4});
  EXPECT_EQ(score("accuracy", labels, vector_of({0, 1})), 0.5);
  EXPECT_THAT([&] { score("rmse", labels, vector_of({0, 1})); }, fails_with("no mean"));
}

TEST(SlowEvaluate, ScoresHeldOutRowsAsTheExactPredictiveDoes) {
  const Line line;
  const Posterior posterior = fit(line.model, line.data, Nuts{});
  const Data held_out{{"x", vector_of({4})}, {"y", vector_of({-5})}};
  const double error = line.a().mean + 4 * line.b().mean + 5;
  const double variance = 1 + (line.bb - 8 * line.ab + 16 * line.aa) / line.determinant();
  EXPECT_NEAR(evaluate(posterior, held_out, "mae"), std::abs(error), 0.06);
  EXPECT_NEAR(evaluate(posterior, held_out, "log-likelihood"),
              -(error * error / variance + std::log(2 * std::numbers::pi * variance)) / 2, 0.06);
  const auto draws = [](const Predictive& predictive, const Tensor& observed) {
    return observed[0] * static_cast<double>(predictive.parameters.at("location").size());
  };
  EXPECT_EQ(evaluate(posterior, held_out, draws, {.draws = 7}), -35);

  const auto with = [&](const Data& data) {
    return [&, data] { evaluate(posterior, data, "mse"); };
  };
  EXPECT_THAT(with({{"x", vector_of({4})}}), fails_with("needs \"y\""));
  EXPECT_THAT(with({{"x", vector_of({4})}, {"y", vector_of({1, 2})}}), fails_with("has 2 rows"));
}

// The mean of n replicated rows is Normal(the posterior's mean, 1 / (n + 1) + 1 / n).
TEST(SlowPredictiveCheck, ReplicatesAStatisticWhetherOrNotTheDataHasRows) {
  constexpr Index rows = 150;
  std::vector<double> y = normal_numbers(Key(1), rows);
  for (double& value : y) value = 1 + 2 * value;
  const auto mean = [](std::span<const double> values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  const auto largest = [](std::span<const double> values) { return std::ranges::max(values); };
  for (const Shape& shape : {Shape{}, Shape{rows}}) {
    Model model;
    model.random("y", Normal(model.random("mu", Normal(0, 1)), 1), shape);
    const Data data{{"y", vector_of(y)}};
    const ScratchFolder folder;
    fit(model, data, Nuts{}).save(folder / "m.dubito");
    const Posterior posterior = Posterior::load(folder / "m.dubito");

    const PredictiveCheck check = predictive_check(posterior, data, mean);
    EXPECT_EQ(check.observed, mean(y));
    ASSERT_EQ(check.replicated.size(), 4'000);
    const double centre = mean(y) * rows / (rows + 1);
    const double variance = 1.0 / (rows + 1) + 1.0 / rows;
    double squares = 0;
    for (const double value : check.replicated) squares += std::pow(value - centre, 2) / 4'000;
    EXPECT_NEAR(squares, variance, 0.1 * variance);
    EXPECT_NEAR(check.p_value, std::erfc((mean(y) - centre) / std::sqrt(2 * variance)) / 2, 0.04);

    // The data is twice as wide as the model allows.
    EXPECT_LT(predictive_check(posterior, data, largest).p_value, 0.01);
  }
}

/// A posterior whose site "w" of shape [1, 2] has these draws, in two chains.
Posterior with_draws(const std::vector<double>& draws) {
  Model model;
  model.random("w", Normal(0, 1), {1, 2});
  const Index rows = std::ssize(draws) / 2;
  PosteriorContents contents =
      PosteriorContents::of(fit(model, {}, Metropolis{}, {.steps = rows, .chains = 2}));
  contents.table.at("w") = Tensor({rows, 1, 2}, draws);
  return PosteriorContents::wrap(contents);
}

TEST(Summary, GivesEachElementsMomentsQuantilesAndMixing) {
  std::vector<double> draws;
  for (int i = 0; i < 20; ++i) draws.insert(draws.end(), {i * 1.0, 7});
  const Summary summary = summarise(with_draws(draws), {.probabilities = {0, 0.25, 1}});
  const Marginal& rising = summary.at("w[0,0]");
  EXPECT_EQ(rising.mean, 9.5);
  EXPECT_NEAR(rising.std, std::sqrt(35), 1e-12);
  EXPECT_THAT(rising.quantiles, ElementsAre(0, DoubleNear(4.75, 1e-12), 19));
  EXPECT_GT(rising.r_hat, 2);
  EXPECT_FALSE(summary.at("w[0,1]").r_hat);
  EXPECT_THAT([&] { return summary.at("w[0,2]"); }, fails_with("no marginal \"w[0,2]\""));
  EXPECT_THAT([&] { summarise(with_draws(draws), {.sites = {"v"}}); }, fails_with("site \"v\""));
  EXPECT_THAT([&] { summarise(with_draws(draws), {.probabilities = {5}}); }, fails_with("is 5"));
}

TEST(Summary, AsTextRoundsEachLineToItsSpread) {
  const Summary summary{.probabilities = {0.025},
                        .marginals = {{"mu", 4.4123, 3.31, {-2.1}, 1.0004, 3'511.7},
                                      {"slope[10]", 0.012346, 0.00123, {0.01}}}};
  EXPECT_EQ(summary.text(),
            "              mean       sd     2.5%  R-hat   ESS\n"
            "mu            4.41     3.31    -2.10  1.000  3512\n"
            "slope[10]  0.01235  0.00123  0.01000\n");
}

TEST(Summary, HasNoMixingWhereNoChainMadeTheDraws) {
  const Line line;
  for (const Method& method :
       {Method(Variational{}), Method(Ensemble{}), Method(LaplaceApproximation{})}) {
    const Summary summary = summarise(fit(line.model, line.data, method, {.steps = 50}));
    EXPECT_FALSE(summary.at("a").r_hat) << method.name();
  }
}

}  // namespace
}  // namespace dubito
