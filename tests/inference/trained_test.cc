// Sites that start from trained values, and move in units of their priors.

#include <gmock/gmock.h>

#include "dubito/fit.h"
#include "dubito/ops.h"
#include "ops/families/dropout_point.h"
#include "support/draws.h"
#include "support/errors.h"

namespace dubito {
namespace {

Tensor matrix_of(double number) { return {{1, 1}, std::vector{number}}; }

/// y = w x + Normal(0, 1), where w was trained to 0.02 and has the prior Normal(0.02, 0.01).
Model small_weight(std::optional<double> dropout = {}) {
  Model model;
  Value x = model.input("x", {1});
  if (dropout) x = dropout_point(x, "dropout", *dropout);
  const Value w = model.random("layer.weight", Normal(0.02, 0.01), {1, 1},
                               {.spread = 0, .trained = matrix_of(0.02)});
  model.random("y", Normal(reshape(matmul(x, w), {}), 1));
  return model;
}

Data two_rows() {
  return {{"x", Tensor({2, 1}, std::vector{100.0, 200.0})},
          {"y", Tensor({2}, std::vector{3.0, 6.0})}};
}

std::vector<double> means_at_100(const Posterior& posterior) {
  const Tensor means =
      posterior.predict({{"x", matrix_of(100)}}, {.draws = 4'000}).parameters.at("location");
  std::vector<double> draws(means.size());
  for (Index i = 0; i < means.size(); ++i) draws[i] = means[i];
  return draws;
}

// The precision is 10,000 + 50,000, and the mean (200 + 1,500) / 60,000.
TEST(TrainedSites, HaveTheExactPosteriorAtDefaultRates) {
  const std::vector<Method> methods{Nuts{},
                                    Variational{},
                                    Variational{.noise = "shared"},
                                    Variational{.guide = full_rank()},
                                    LaplaceApproximation{.curvature = "full"},
                                    LaplaceApproximation{.curvature = "kronecker"}};
  for (const Method& method : methods) {
    const std::vector<double> draws = means_at_100(
        fit(small_weight(), two_rows(), method, {.steps = 8'000, .keep = 4'000, .chains = 1}));
    EXPECT_NEAR(mean_of(draws), 17 / 6.0, 0.05) << method.name();
    EXPECT_NEAR(deviation_of(draws), 1 / std::sqrt(6), 0.04) << method.name();
  }
}

TEST(TrainedSites, StayAsTheyAreWithNoSteps) {
  const FitOptions none{.steps = 0};
  EXPECT_NEAR(fit(small_weight(), two_rows(), Map{}, none).sample("layer.weight")[0], 0.02, 1e-8);
  EXPECT_NEAR(mean_of(means_at_100(fit(small_weight(), two_rows(), LaplaceApproximation{}))), 2,
              1e-5);
  EXPECT_THAT([&] { fit(small_weight(), two_rows(), Variational{}, none); },
              fails_with("steps is 0, but vi needs some"));
}

TEST(TrainedSites, GetDropoutOnlyWhereTheyWereTrainedWithIt) {
  const FitOptions none{.steps = 0};
  const auto deviation = [&](const Model& model, const Method& method) {
    return deviation_of(means_at_100(fit(model, two_rows(), method, none)));
  };
  EXPECT_NEAR(deviation(small_weight(0.5), Dropout{}), 2, 0.01);
  EXPECT_NEAR(deviation(small_weight(0.5), Dropout{.dropout = 0.2}), 1, 0.05);
  EXPECT_NEAR(deviation(small_weight(), Dropout{.dropout = 0.2}), 1, 0.05);
  EXPECT_EQ(deviation(small_weight(0.5), Map{}), 0);
  EXPECT_THAT([&] { deviation(small_weight(), Dropout{}); }, fails_with("Exporters remove it"));
}

TEST(TrainedSites, NeedValuesOfTheirOwnShape) {
  Model model;
  EXPECT_THAT([&] { model.random("w", Normal(0, 1), {2}, {.trained = matrix_of(1)}); },
              fails_with("trained values need a global, real site of their own shape"));
}

}  // namespace
}  // namespace dubito
