// The matrix normal and hierarchical guides, and the reuse of gradients, against exact answers.

#include <algorithm>

#include "algorithms/gaussian/gradient_reuse.h"
#include "dubito/ops.h"
#include "inference/problems.h"
#include "support/draws.h"
#include "support/errors.h"

namespace dubito {
namespace {

const DrawOptions plenty{.draws = 40'000};

// With noise of covariance V and a flat prior, the weights' posterior is exactly matrix normal,
// with (X'X)^-1 among the rows and V among the columns.
TEST(SlowMatrixNormal, RecoversAKroneckerPosterior) {
  constexpr Index rows = 64;
  std::vector<double> x = normal_numbers(Key(1), 3 * rows);
  for (Index i = 0; i < rows; ++i) x[3 * i + 1] = 0.8 * x[3 * i] + 0.6 * x[3 * i + 1];
  const Data data{{"x", Tensor({rows, 3}, x)},
                  {"y", Tensor({rows, 2}, normal_numbers(Key(2), 2 * rows))}};
  const Tensor among_columns({2, 2}, std::vector{1.0, -1.4, -1.4, 4.0});
  const Value inputs(data.at("x"));
  const Value root = solve_lower(cholesky(matmul(transpose(inputs), inputs)), identity_matrix(3));
  const Tensor among_rows = compute(matmul(root, transpose(root)));
  const auto exact = [&](Index a, Index b) {
    return among_rows[a / 2 * 3 + b / 2] * among_columns[a % 2 * 2 + b % 2];
  };
  // Between them these take both kinds of noise, and both the analytic KL and the entropy.
  for (const auto& [noise, prior] :
       {std::pair("local", Normal(0, 100)), std::pair("shared", Flat())}) {
    Model model;
    const Value weights = model.random("w", prior, {3, 2});
    model.random("y",
                 MultivariateNormal(matmul(model.input("x", {3}), weights), Value(among_columns)));
    const Posterior posterior =
        fit(model, data, Variational{.noise = noise, .guide = matrix_normal()});
    const Tensor draws = Posterior::from_bytes(posterior.to_bytes()).sample("w", plenty);
    for (Index i = 0; i < 36; ++i) {
      EXPECT_NEAR(covariance_of(series_of(draws, i / 6), series_of(draws, i % 6)),
                  exact(i / 6, i % 6), 0.1 * std::sqrt(exact(i / 6, i / 6) * exact(i % 6, i % 6)))
          << noise;
    }
  }
}

// Where the posterior is the prior, the KL is 0 only if every constant in it is right.
TEST(MatrixNormal, HasNoGapAtAnIndependentPrior) {
  Model model;
  model.random("w", Normal(1, 2), {2, 3, 4});
  model.random("s", LogNormal(0, 1), {3, 2});
  EXPECT_NEAR(fit(model, {}, Variational{.guide = matrix_normal()}).elbo().value(), 0, 0.2);
}

TEST(MatrixNormal, RefusesAVector) {
  Model model;
  model.random("w", Normal(0, 1), {3});
  EXPECT_THAT([&] { fit(model, {}, Variational{.guide = matrix_normal()}); },
              fails_with("\"w\" is no matrix"));
  EXPECT_THAT([] { hierarchical("*", 1); }, fails_with("must be from 2 to 100"));
}

// Two sites, each mode with its own weight and width. The density is normalised, so the ELBO is
// minus the KL divergence.
TEST(SlowHierarchical, HoldsBothModesWhereMeanFieldHasOne) {
  Model model;
  const Value a =
      model.random("a", Mixture(log(Value(vector_of({0.3, 0.7}))),
                                Normal(Value(vector_of({-2, 2})), Value(vector_of({0.3, 0.5})))));
  model.random("b", Normal(-a, 0.3));
  for (const std::uint64_t seed : {0, 1, 2}) {
    const Posterior both = Posterior::from_bytes(
        fit(model, {}, Method("vi", {}, {{"guide", "hierarchical"}}), {.seed = seed}).to_bytes());
    std::vector<double> left = series_of(both.sample("a", plenty));
    std::erase_if(left, [](double x) { return x > 0; });
    EXPECT_NEAR(static_cast<double>(left.size()) / 40'000, 0.3, 0.03);
    EXPECT_NEAR(mean_of(left), -2, 0.03);
    EXPECT_NEAR(deviation_of(left), 0.3, 0.03);
    EXPECT_NEAR(both.elbo().value(), 0, 0.03);
  }
  const Posterior one = fit(model, {}, Variational{});
  EXPECT_LT(deviation_of(series_of(one.sample("a", plenty))), 0.5);
  EXPECT_LT(one.elbo().value(), std::log(0.7));
}

/// The log density -z^2 at the mean, plus the entropy.
struct Bowl : Target<double> {
  Density gradient(std::span<const double> position, const StepContext& /*context*/,
                   std::span<double> gradient) override {
    ++calls;
    gradient[0] = -2 * position[0];
    gradient[1] = 1;
    return {};
  }
  [[nodiscard]] double rows() const override { return 1; }
  [[nodiscard]] std::vector<double> prior_scales() const override { return {1, 1}; }

  Index calls = 0;
};

/// Leaves its gradient in the state, and then moves by a fixed amount.
struct FixedMove {
  static MemoryNeed memory_need(PositionSize size) { return size.vectors(2); }

  template <class T>
  void init(State<T>& state, const Target<T>& /*target*/) const {
    state.allocate(0);
  }

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const {
    target.gradient(state.position, context, state.gradient);
    state.position[0] += static_cast<T>(0.5);
    state.position[1] -= static_cast<T>(0.125);
    return {};
  }
};

// The ELBO's gradient is -2 mean by the mean, and 1 - 2 scale^2 by the log scale.
TEST(GradientReuse, IsUnbiasedAfterAMove) {
  constexpr Index draws = 100'000;
  const algorithms::GradientReuse algorithm{FixedMove{}, 2, {1}};
  Bowl bowl;
  State<double> state;
  state.position.resize(2);
  algorithm.init<double>(state, bowl);
  std::array<double, 2> mean{};
  for (Index i = 0; i < draws; ++i) {
    state.position = {1, 0};
    algorithm.step<double>(state, bowl, {.key = Key(1).with(i)});
    for (const int k : {0, 1}) mean.at(k) += state.gradient[k] / draws;
  }
  EXPECT_EQ(bowl.calls, draws);
  EXPECT_NEAR(mean[0], -3, 0.03);
  EXPECT_NEAR(mean[1], 1 - 2 * std::exp(-0.25), 0.05);
}

// The layer's name keeps the final refinement, which would hide any fault, from running.
TEST(GradientReuse, FindsTheBestMeanField) {
  Model model;
  const Value covariance(Tensor({2, 2}, std::vector{1.0, 0.6, 0.6, 1.0}));
  model.random("z.weight", MultivariateNormal(Value(vector_of({1, -2})), covariance));
  model.random("s", LogNormal(1, 0.5));
  const Posterior posterior = fit(model, {}, Variational{.reuse = 3}, {.steps = 8'000});
  const std::vector<double> z = series_of(posterior.sample("z.weight", plenty), 1);
  EXPECT_NEAR(mean_of(z), -2, 0.06);
  EXPECT_NEAR(deviation_of(z), 0.8, 0.05);
  EXPECT_NEAR(mean_of(series_of(posterior.sample("s", plenty))), std::exp(1.125), 0.05);

  EXPECT_THAT([&] { fit(model, {}, Variational{.guide = full_rank(), .reuse = 1}); },
              fails_with("reuse is only for the guide mean-field"));
  model.random("coin", Bernoulli(0.5));
  EXPECT_THAT([&] { fit(model, {}, Variational{.reuse = 1}); }, fails_with("\"coin\" is discrete"));
}

}  // namespace
}  // namespace dubito
