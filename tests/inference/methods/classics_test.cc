// pbp and mdl.

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/scores.h"
#include "inference/exact.h"
#include "model/observations.h"
#include "support/draws.h"
#include "support/errors.h"

namespace dubito {
namespace {

/// A linear model in which each row sees one weight, so that the weights are independent.
struct Groups : Task {
  static constexpr Index each = 10;
  static constexpr double noise = 0.5;

  std::vector<double> means;  ///< Of each group's targets.
  double scatter = 0;         ///< The squares about those.

  Groups(const std::vector<double>& weights, const Distribution& prior) : means(weights.size()) {
    const Index count = std::ssize(weights);
    std::vector<double> x(each * count * count);
    std::vector<double> y = normal_numbers(Key(2), each * count);
    for (Index row = 0; row < each * count; ++row) {
      x[row * count + row % count] = 1;
      y[row] = weights[row % count] + noise * y[row];
      means[row % count] += y[row] / each;
    }
    for (Index row = 0; row < each * count; ++row)
      scatter += std::pow(y[row] - means[row % count], 2);
    data = {{"x", Tensor({each * count, count}, x)}, {"y", vector_of(y)}};
    model.random("y",
                 Normal(dot(model.input("x", {count}), model.random("w", prior, {count})), noise));
  }
};

TEST(Pbp, GivesALinearModelsExactPosterior) {
  for (const double weight : {1.0, 0.4, 2.5}) {
    Groups task({-1, 0.5, 3}, Normal(1, 0.25));
    task.model.input(weight_input);
    task.data[weight_input] = vector_of(std::vector(3 * Groups::each, weight));
    const Posterior posterior = fit(task.model, task.data, Pbp{}, {.batch = 8});
    const Tensor centre = posterior.sample("w", {.draws = 1, .deterministic = true});
    const Tensor draws = posterior.sample("w", {.draws = 4'000});
    const double evidence = weight * Groups::each / (Groups::noise * Groups::noise);
    for (Index k = 0; k < 3; ++k) {
      EXPECT_NEAR(centre[k], (16 + evidence * task.means[k]) / (16 + evidence), 1e-9);
      EXPECT_NEAR(deviation_of(series_of(draws, k)) * std::sqrt(16 + evidence), 1, 0.04);
    }
  }
}

// The weight is all but known, which leaves the conjugate Gamma. Its prior's rate is 6 Var[y].
TEST(Pbp, LearnsTheNoiseThroughAnyFormOfItsSite) {
  constexpr Index rows = 1'000;
  const std::vector<double> x = normal_numbers(Key(1), rows);
  std::vector<double> y = normal_numbers(Key(2), rows);
  double squares = 0;
  for (Index i = 0; i < rows; ++i) {
    squares += 900 * y[i] * y[i];
    y[i] = 30 * y[i] + 20 * x[i];
  }
  const double shape = 6 + rows / 2.0;
  const double scale = std::sqrt((6 * covariance_of(y, y) + squares / 2) / shape);

  using Form = Value (*)(const Value&);
  for (const Form form : std::initializer_list<Form>{
           [](const Value& s) { return s; }, [](const Value& s) { return exp(s / 2) + 0.1; },
           [](const Value& s) { return 1 / sqrt(3 * s); }}) {
    Model model;
    const Value slope = model.random("slope", Normal(20, 1e-3));
    const Value noise = form(model.random("s", HalfNormal(1)));
    model.random("y", Normal(slope * model.input("x"), noise));
    const Posterior posterior = fit(model, {{"x", vector_of(x)}, {"y", vector_of(y)}}, Pbp{});
    EXPECT_NEAR(posterior.hyperparameters().at("noise_shape")[0] / shape, 1, 0.02);
    const std::vector<double> scales = numbers_of(
        posterior.predict({{"x", vector_of({0})}}, {.draws = 2'000}).parameters.at("scale"));
    EXPECT_NEAR(mean_of(scales) / scale, 1, 0.01);
    EXPECT_NEAR(deviation_of(scales) / scale * 2 * std::sqrt(shape), 1, 0.06);
  }
}

// The noise remembers the first passes' errors, so these are curves that it learns at once.
TEST(Pbp, LearnsSeveralTargetsWithTheirOwnNoise) {
  constexpr Index rows = 400;
  const std::vector<double> x = uniform_numbers(Key(1), rows, -2, 2);
  std::vector<double> y = normal_numbers(Key(2), 2 * rows);
  for (Index i = 0; i < rows; ++i) {
    y[2 * i] = std::max(-x[i], 0.0) + 0.15 * y[2 * i];
    y[2 * i + 1] = -std::abs(x[i]) + 0.5 * y[2 * i + 1];
  }
  Model model;
  nn::regression_head(model, "y", nn::mlp(model, model.input("x"), {30, 30}),
                      nn::Likelihood::normal, 2);
  const Posterior posterior = fit(model, {{"x", vector_of(x)}, {"y", Tensor({rows, 2}, y)}}, Pbp{});
  const Predictive at =
      posterior.predict({{"x", vector_of({-0.8})}}, {.draws = 1, .deterministic = true});
  EXPECT_NEAR(at.parameters.at("location")[0], 0.8, 0.15);
  EXPECT_NEAR(at.parameters.at("location")[1], -0.8, 0.15);
  EXPECT_NEAR(at.parameters.at("scale")[0], 0.15, 0.04);
  EXPECT_NEAR(at.parameters.at("scale")[1], 0.5, 0.05);
  EXPECT_THAT(posterior.warnings(), testing::IsEmpty());
}

TEST(Pbp, LeavesOutMissingTargets) {
  Model model;
  model.random("y", Normal(model.random("w", Normal(0, 1)) * model.input("x"), 1));
  const Data data{{"x", vector_of({1, 5, 2})}, {"y", vector_of({2, std::nan(""), 5})}};
  EXPECT_NEAR(fit(model, data, Pbp{}).sample("w", {.draws = 1, .deterministic = true})[0],
              (1 * 2 + 2 * 5) / (1 + 1 + 4.0), 1e-12);
}

TEST(Pbp, WarnsWhenTheNoiseIsItsPriors) {
  Model model;
  model.random("y", Normal(model.random("w", Normal(0, 1)) * model.input("x"),
                           model.random("s", HalfNormal(1))));
  const Tensor x = vector_of(normal_numbers(Key(1), 50));
  EXPECT_THAT(fit(model, {{"x", x}, {"y", x}}, Pbp{}).warnings(),
              testing::Contains(testing::HasSubstr("owes more to its prior")));
}

TEST(Pbp, NamesWhatItCannotTake) {
  const Data data = wave_task(20).data;
  const auto refuses = [&](const std::string& cause,
                           Distribution (*likelihood)(Model&, const Value&)) {
    Model model;
    model.random("y", likelihood(model, model.input("x", {3})));
    EXPECT_THAT([&] { fit(model, data, Pbp{}); }, fails_with(cause));
  };
  static constexpr auto line = [](Model& m, const Value& x, const char* name = "w") {
    return dot(x, m.random(name, Normal(0, 1), x.shape()));
  };
  refuses("\"y\" is student-t",
          [](Model& m, const Value& x) { return StudentT(4, line(m, x), 1); });
  refuses("applies \"tanh\" to \"h.", [](Model& m, const Value& x) {
    return Normal(line(m, tanh(nn::dense(m, "h", x, {.units = 4}))), 1);
  });
  refuses("hidden1.gate",
          [](Model& m, const Value& x) { return Normal(line(m, nn::gated(m, x, {4})), 1); });
  refuses("varies from row to row",
          [](Model& m, const Value& x) { return Normal(line(m, x), exp(line(m, x, "v"))); });
  refuses("applies \"softplus\" to \"s\"", [](Model& m, const Value& x) {
    return Normal(line(m, x), softplus(m.random("s", Normal(0, 1))));
  });
  refuses("fixed Normal prior for the weights \"w\"", [](Model& m, const Value& x) {
    return Normal(dot(x, m.random("w", Laplace(0, 1), {3})), 1);
  });
  refuses("\"tau\" is none of those", [](Model& m, const Value& x) {
    return Normal(dot(x, m.random("w", Normal(0, m.random("tau", HalfNormal(1))), {3})), 1);
  });
  refuses("\"w\" is used twice", [](Model& m, const Value& x) {
    const Value w = m.random("w", Normal(0, 1));
    return Normal(w * sum(x) + w, 1);
  });
  refuses("the factor \"f\"", [](Model& m, const Value& x) {
    const Value location = line(m, x);
    m.factor("f", -square(location));
    return Normal(location, 1);
  });
  refuses("the model has none",
          [](Model& m, const Value& x) { return Normal(sum(x), m.random("s", HalfNormal(1))); });

  const Line task;
  EXPECT_THAT([&] { fit(task.model, task.data, Pbp{.passes = 2}, {.steps = 5}); },
              fails_with("only one of them"));
  EXPECT_THAT(
      [&] {
        fit(task.model, task.data, Blocks{{"a", Pbp{}}, {"b", Nuts{}}});
      },
      fails_with("needs the fit to itself"));
}

// With one component, each weight is Normal(m, s) with m ~ Normal(0, 1) and log s ~ Normal(0, 2).
// The weights integrate out, and a grid takes the other two.
TEST(SlowMdl, SendsALinearModelInTheBitsOfItsEvidence) {
  constexpr Index count = 40;
  std::vector<double> weights = normal_numbers(Key(1), count);
  for (double& weight : weights) weight = 1.4 + 1.6 * weight;
  const Groups task(weights, Normal(0, 2));
  const auto log_normal = [](double x, double variance) {
    return -(std::log(2 * std::numbers::pi * variance) + x * x / variance) / 2;
  };
  constexpr double noise = Groups::noise * Groups::noise;
  constexpr double step = 0.02;
  double integral = 0;
  for (int i = -100; i <= 100; ++i) {
    for (int j = -100; j <= 100; ++j) {
      double log_density = log_normal(i * step, 1) + log_normal(j * step, 4);
      for (const double mean : task.means)
        log_density +=
            log_normal(mean - 2 * i * step, 4 * std::exp(2 * j * step) + noise / Groups::each);
      integral += std::exp(log_density) * step * step;
    }
  }
  const double log_evidence =
      std::log(integral) - task.scatter / (2 * noise) +
      count * ((Groups::each - 1) * log_normal(0, noise) - std::log(Groups::each) / 2);

  const Posterior fitted = fit(task.model, task.data, Mdl{.components = 1});
  const DescriptionLength bits = *Posterior::from_bytes(fitted.to_bytes()).description_length();
  EXPECT_NEAR(bits.total(), -log_evidence * std::numbers::log2e, 2);
  // Under the exact posterior, each weight's noise adds about half a nat to the least misfit.
  const double misfits =
      task.scatter / (2 * noise) + count * (0.5 - Groups::each * log_normal(0, noise));
  EXPECT_NEAR(bits.misfits, misfits * std::numbers::log2e, 2);
  // Half the log of the ratio of precisions, less a half, for the mean and for the log scale.
  EXPECT_NEAR(bits.prior,
              (std::log(count / 0.64) + std::log(8 * count) - 1.5) / 2 * std::numbers::log2e, 1);
}

TEST(SlowMdl, FindsTheClustersOfTheWeights) {
  std::vector<double> weights(60, -1);
  std::fill_n(weights.begin(), 15, 2);
  const Groups task(weights, Normal(0, 1));
  const Posterior one = fit(task.model, task.data, Mdl{.components = 1}, {.steps = 4'000});
  const Posterior two = fit(task.model, task.data, Mdl{.components = 2}, {.steps = 4'000});
  using testing::DoubleNear, testing::Pointwise;
  EXPECT_THAT(two.hyperparameters().at("means"), Pointwise(DoubleNear(0.15), {-1, 2}));
  EXPECT_THAT(two.hyperparameters().at("proportions"), Pointwise(DoubleNear(0.03), {0.75, 0.25}));
  // A weight then costs the 0.8 bits that name its cluster, and not about 3.
  EXPECT_LT(two.description_length()->total(), one.description_length()->total() - 60);
}

TEST(Mdl, NeedsWeightsToCode) {
  const Line task;
  EXPECT_THAT([&] { fit(task.model, task.data, Mdl{}); }, fails_with("but the model has none"));
  EXPECT_FALSE(fit(task.model, task.data, Pbp{}).description_length());
}

}  // namespace
}  // namespace dubito
