// The families as latent and as observed sites of whole fits, and simulation from models.

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "dubito/simulate.h"
#include "inference/problems.h"
#include "posterior/replicate.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::Pointwise;

/// Over the first axis.
std::vector<double> means_of(const Tensor& draws) {
  return numbers_of(compute(mean(Value(draws), 0)));
}

std::vector<double> variances_of(const Tensor& draws) {
  const Value x(draws);
  return numbers_of(compute(mean(square(x - mean(x, 0)), 0)));
}

// About 4,000 effective draws leave standard errors of at most 0.005. With no Jacobian, every mean
// would be out by over 0.05.
TEST(SlowConstrainedLatents, HaveTheirExactPosteriors) {
  Model model;
  model.random("coin", Bernoulli(model.random("bias", Beta(2, 2))));
  const Value weights = model.random("weights", Dirichlet(Value(vector_of({1, 1, 2}))));
  model.random("face", Categorical(log(weights)));
  model.random("arrivals", Poisson(model.random("rate", Gamma(2, 3))));
  model.random("cuts", Ordered(Uniform(0, 1), 3));
  model.random("inner", Uniform(model.random("edge", Uniform(0, 1)), 1));
  const Data data{{"coin", vector_of({1, 1, 1})},
                  {"face", vector_of({0, 0, 2})},
                  {"arrivals", vector_of({0, 1, 0})}};
  const Posterior posterior = fit(model, data, Nuts{}, {.threads = 1});

  const auto expect = [&](const std::string& site, const std::vector<double>& means) {
    EXPECT_THAT(means_of(posterior.sample(site)), Pointwise(DoubleNear(0.02), means)) << site;
  };
  expect("bias", {5.0 / 7});
  expect("weights", {3.0 / 7, 1.0 / 7, 3.0 / 7});
  expect("rate", {0.5});
  expect("cuts", {0.25, 0.5, 0.75});
  expect("edge", {0.5});
  expect("inner", {0.75});
}

TEST(EveryFamily, IsPredictedAndReplicatedFromItsFile) {
  using Likelihood = Distribution (*)(const Value& positive);
  static const Value pair(vector_of({1, 2}));
  // clang-format off
  const std::vector<Likelihood> likelihoods{
      [](const Value& r) { return Normal(r, 1); },
      [](const Value& r) { return StudentT(5, r, 1); },
      [](const Value& r) { return Cauchy(r, 1); },
      [](const Value& r) { return Laplace(r * pair, 1); },
      HalfNormal, HalfCauchy, Exponential, Poisson,
      [](const Value& r) { return HalfStudentT(5, r); },
      [](const Value& r) { return LogNormal(r, 1); },
      [](const Value& r) { return Gamma(2, r); },
      [](const Value& r) { return InverseGamma(4, r); },
      [](const Value& r) { return Uniform(-r, r); },
      [](const Value& r) { return Beta(r, 2); },
      [](const Value& r) { return Dirichlet(r * pair); },
      [](const Value& r) { return MultivariateNormal(pair, r + identity_matrix(2)); },
      [](const Value& r) { return Ordered(Normal(r, 1), 3); },
      [](const Value& r) { return Bernoulli(sigmoid(r)); },
      [](const Value& r) { return Binomial(9, sigmoid(r)); },
      [](const Value& r) { return NegativeBinomial(r, 3); },
      [](const Value& r) { return Categorical(r * pair); },
      [](const Value& r) { return Mixture(pair, Normal(r * pair, 1)); }};
  // clang-format on
  const ScratchFolder folder;
  const Data inputs{{"x", vector_of({-0.5, 0, 1})}};
  for (const Likelihood likelihood : likelihoods) {
    Model model;
    const Value x = model.input("x");
    model.random("y", likelihood(exp(x + model.random("shift", Normal(0, 0.1)))));
    const Shape shape = concatenated({3}, model.sites().back().value.shape());
    Data data = inputs;
    data["y"] = Tensor(shape, numbers_of(prior_predictive(model, inputs, {.draws = 1}).at("y")));
    fit(model, data, Nuts{.depth = 2}, {.steps = 8, .chains = 1, .precision = Precision::float64})
        .save(folder / "model");

    const Posterior posterior = Posterior::load(folder / "model");
    const Predictive predictive = posterior.predict(inputs);
    SCOPED_TRACE(predictive.family);
    const Tensor replicated = posterior_predictive(posterior, inputs);
    ASSERT_EQ(replicated.shape(), concatenated({4}, shape));

    // The last row and draw, against the likelihood written out by hand.
    const Tensor last = Tensor(shape, numbers_of(replicated.rows(3, 1)));
    const Value y = reshape(Value(last.rows(2, 1)), without_first_axis(shape));
    const double expected =
        compute(sum(likelihood(std::exp(1 + posterior.sample("shift")[3])).log_prob(y)))[0];
    ASSERT_TRUE(std::isfinite(expected));
    EXPECT_NEAR(predictive_log_probs(predictive, last)[11], expected, 1e-6);
  }
}

TEST(Replicate, PutsDrawsBeforeRows) {
  const Predictive predictive{"normal",
                              {{"location", Tensor({2, 3}, std::vector{1.0, 2., 3., 4., 5., 6.})},
                               {"scale", Tensor({2, 3}, std::vector(6, 1e-9))}}};
  EXPECT_THAT(numbers_of(replicate(predictive)), Pointwise(DoubleNear(1e-6), {1, 4, 2, 5, 3, 6}));
  EXPECT_NE(numbers_of(replicate(predictive, 1)), numbers_of(replicate(predictive, 2)));
  EXPECT_THAT(numbers_of(predictive_means(predictive)), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(numbers_of(predictive_variances(predictive)), Each(DoubleNear(1e-18, 1e-30)));

  EXPECT_THAT([&] { replicate({"normol", predictive.parameters}); }, fails_with("mean \"normal\""));
  EXPECT_THAT(
      [&] {
        replicate({"gamma", predictive.parameters});
      },
      fails_with("\"concentration\""));
  EXPECT_THAT(
      [&] {
        replicate({"poisson", {{"log_rate", vector_of({1})}}});
      },
      fails_with("[rows, draws]"));
  EXPECT_THAT([&] { predictive_log_probs(predictive, vector_of({1})); }, fails_with("shape [1]"));
}

/// mu ~ Normal(0, 2), and y ~ Normal(mu, 1) of this shape.
Model normal_mean(const Shape& shape = {}) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 2)), 1), shape);
  return model;
}

TEST(PriorPredictive, SharesGlobalSitesAmongRowsThatDifferOtherwise) {
  constexpr Index rows = 300;
  const Data sites =
      prior_predictive(normal_mean(), {{"y", vector_of(std::vector(rows, 0.0))}}, {.draws = 2'000});
  ASSERT_THAT(sites.at("y").shape(), ElementsAre(2'000, rows));
  EXPECT_NEAR(variances_of(sites.at("mu"))[0], 4, 0.5);
  const Value noise = Value(sites.at("y")) - reshape(Value(sites.at("mu")), {2'000, 1});
  EXPECT_NEAR(compute(mean(square(noise)))[0], 1, 0.015);
  // Were one tile's noise repeated in the next, this would be near 2.
  EXPECT_NEAR(variances_of(compute(sum(noise, 1)))[0] / rows, 1, 0.13);
}

TEST(PriorPredictive, NamesWhatItCannotSimulate) {
  Model model;
  model.input("x");
  model.random("slope", Flat());
  EXPECT_THAT([&] { prior_predictive(model); }, fails_with("needs \"x\""));
  EXPECT_THAT(
      [&] {
        prior_predictive(model, {{"x", vector_of({1})}});
      },
      fails_with("site \"slope\" has the improper prior flat"));
  Model other;
  other.random("y", Normal(model.sites()[0].value, 1));
  EXPECT_THAT([&] { prior_predictive(other); }, fails_with("belongs to another model"));
}

// The posterior of mu has precision 2.25 and mean 8 / 2.25.
TEST(PosteriorPredictive, ReplicatesAGlobalObservationAndSimulatesNewSites) {
  Model model = normal_mean({2});
  const Data data{{"y", vector_of({3, 5})}};
  const Posterior posterior = fit(model, data, Nuts{}, {.threads = 1});
  model.random("next", Normal(-model.sites()[0].value, 1e-3));

  const Data sites = posterior_predictive(model, posterior, data);
  ASSERT_THAT(sites.at("y").shape(), ElementsAre(4'000, 2));
  EXPECT_THAT(means_of(sites.at("y")), Each(DoubleNear(8 / 2.25, 0.1)));
  EXPECT_THAT(variances_of(sites.at("y")), Each(DoubleNear(1 + 1 / 2.25, 0.15)));
  EXPECT_NEAR(sites.at("next")[77], -posterior.sample("mu")[77], 0.01);
  EXPECT_THAT([&] { posterior_predictive(Model(), posterior); },
              fails_with("\"mu\", which the model lacks"));
}

TEST(PosteriorPredictive, NeverDropsDropoutsUncertainty) {
  const Task task = wave_task();
  const Posterior posterior = fit(task.model, task.data, Dropout{}, {.steps = 2});
  EXPECT_THAT([&] { posterior_predictive(task.model, posterior, task.data); },
              fails_with("Leave the model out"));
}

// The information about a log rate is the total count, 24, and a flat prior adds none.
TEST(GaussNewton, ServesAFlatPriorAndCounts) {
  Model model;
  model.random("y", Poisson(exp(model.random("log_rate", Flat()))));
  const Posterior posterior = fit(model, {{"y", vector_of({5, 9, 10})}},
                                  LaplaceApproximation{.curvature = "full"}, {.steps = 3'000});
  const Tensor predicted = posterior.predict({}).parameters.at("log_rate");
  for (const Tensor& draws : {posterior.sample("log_rate"), vector_of(numbers_of(predicted))}) {
    EXPECT_NEAR(means_of(draws)[0], std::log(8), 1e-3);
    EXPECT_NEAR(variances_of(draws)[0], 1.0 / 24, 1e-3);
  }
}

// The precision is [[2, 1], [1, 2]]^-1 + I, whose inverse has 5/8 on its diagonal.
TEST(GaussNewton, ServesACorrelatedPrior) {
  Model model;
  model.random("y", Normal(model.random("z", MultivariateNormal(0, 1 + identity_matrix(2))), 1));
  const Posterior posterior = fit(model, {{"y", vector_of({1, 2})}},
                                  LaplaceApproximation{.curvature = "full"}, {.steps = 3'000});
  EXPECT_THAT(variances_of(posterior.sample("z")), Each(DoubleNear(0.625, 1e-3)));
}

TEST(GaussNewton, RefusesWhatItHasNoCurvatureFor) {
  const auto fitting = [](const Model& model) {
    return [&model] { fit(model, {}, LaplaceApproximation{.curvature = "full"}); };
  };
  Model bounded;
  bounded.random("share", Beta(2, 2));
  EXPECT_THAT(fitting(bounded),
              fails_with("no Gauss-Newton curvature for the beta site \"share\""));
  Model process;
  process.random("f",
                 MultivariateNormal(0, process.random("s", HalfNormal(1)) * identity_matrix(2)));
  EXPECT_THAT(fitting(process), fails_with("the covariance of site \"f\""));
}

}  // namespace
}  // namespace dubito
