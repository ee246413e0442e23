// Latents with a value for each row, fitted on minibatches.

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "support/draws.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

/// z ~ Normal(0, 1) and y ~ Normal(level + 2 z, 1). Given the level, z is Normal with mean
/// 0.4 (y - level) and variance 0.2, and y is Normal with variance 5.
struct RowLatents : ::testing::Test {
  static constexpr Index rows = 200;

  RowLatents() {
    for (double& value : y) value = 3 + std::sqrt(5) * value;
    data = {{"y", vector_of(y)}};
    const Value level = model.random("level", Flat());
    model.random("y", Normal(level + 2 * model.random_per_row("z", Normal(0, 1)), 1));
  }

  static Guide encoder() {
    Model own;
    const Value mean = learnt(own, "slope") * own.input("y") + learnt(own, "level");
    own.random("z", Normal(mean, exp(learnt(own, "log_scale"))));
    return custom("z", own);
  }

  [[nodiscard]] Posterior saved_and_loaded(const Guide& guide, Index steps = 24'000) const {
    fit(model, data, Variational{.guide = guide}, {.steps = steps, .batch = 25})
        .save(folder / "z.dubito");
    return Posterior::load(folder / "z.dubito");
  }

  void expect_exact(const Tensor& z, const Numbers& given, double tolerance) const {
    ASSERT_EQ(z.shape(), (Shape{4'000, std::ssize(given)}));
    for (Index row = 0; row < std::ssize(given); ++row) {
      EXPECT_NEAR(mean_of(series_of(z, row)), 0.4 * (given[row] - mean_of(y)), tolerance);
      EXPECT_NEAR(deviation_of(series_of(z, row)), std::sqrt(0.2), tolerance);
    }
  }

  ScratchFolder folder;
  Numbers y = normal_numbers(Key(1), rows);
  Model model;
  Data data;
};

TEST_F(RowLatents, AnAmortisedGuideFindsTheExactPosteriorOfNewRows) {
  const Posterior posterior = saved_and_loaded({encoder(), point("level")});
  const Numbers fresh{-1, 3, 8};
  expect_exact(posterior.sample_rows("z", {{"y", vector_of(fresh)}}, {.draws = 4'000}), fresh,
               0.03);
  const double evidence = -(std::log(10 * std::numbers::pi) + covariance_of(y, y) / 5) / 2;
  EXPECT_NEAR(posterior.elbo().value() / rows, evidence, 0.02);
}

// Without N/n the level's deviation would be 2.8 times as large.
TEST_F(RowLatents, ATableFindsEachRowsAndScalesWithTheLikelihood) {
  const Posterior posterior = saved_and_loaded({});
  const Tensor z = posterior.sample("z", {.draws = 4'000});
  expect_exact(z, y, 0.1);
  EXPECT_NEAR(
      deviation_of(series_of(posterior.sample("level", {.draws = 4'000}))) * std::sqrt(rows), 1,
      0.1);
  for (Index row = 1; row < rows; ++row) {  // No tile repeats another's noise.
    EXPECT_NEAR(covariance_of(series_of(z, 0), series_of(z, row)), 0, 0.02);
  }
}

TEST_F(RowLatents, AreDrawnFromThePriorForANewRowUnlessGiven) {
  const Posterior posterior = saved_and_loaded({encoder(), point("level")}, 100);
  const double level = posterior.sample("level")[0];
  const Numbers fresh =
      numbers_of(posterior.predict({}, {.draws = 10'000}).parameters.at("location"));
  EXPECT_NEAR(mean_of(fresh), level, 0.08);
  EXPECT_NEAR(deviation_of(fresh), 2, 0.06);
  const Tensor given =
      posterior.predict({{"z", vector_of({1, -2})}}, {.draws = 1}).parameters.at("location");
  EXPECT_THAT(numbers_of(given),
              ::testing::Pointwise(::testing::DoubleNear(1e-5), {level + 2, level - 4}));
}

TEST_F(RowLatents, SayHowToAskForTheirDraws) {
  const Posterior amortised = saved_and_loaded(encoder(), 1);
  const Posterior table = saved_and_loaded({}, 1);
  EXPECT_THAT([&] { return amortised.sample("z"); },
              fails_with("reads \"y\", so call sample_rows"));
  EXPECT_THAT([&] { return table.sample_rows("level", data); },
              fails_with("\"level\" is the same for all rows"));
  const Data other{{"y", vector_of({1, 2})}};
  EXPECT_THAT([&] { return table.sample_rows("z", other); },
              fails_with("\"z\" has a table for the 200 fitted rows"));
  EXPECT_EQ(numbers_of(table.sample_rows("z", data)), numbers_of(table.sample("z")));
  EXPECT_THAT([&] { fit(model, data, Map{}); }, fails_with("site \"z\" has a value for each row"));
}

TEST_F(RowLatents, AMixturesIndicatorsFindTheirResponsibilities) {
  model = {};
  const Value kind = model.random_per_row("kind", Categorical(Value(vector_of({0, 0, 0}))));
  model.random("y", Normal(3 * kind, 1.5));
  const Tensor kinds = saved_and_loaded({}).sample("kind", {.draws = 4'000});
  for (Index row = 0; row < rows; ++row) {
    const auto weight = [&](double k) { return std::exp(-std::pow(y[row] - 3 * k, 2) / 4.5); };
    const double exact = (weight(1) + 2 * weight(2)) / (weight(0) + weight(1) + weight(2));
    EXPECT_NEAR(mean_of(series_of(kinds, row)), exact, 0.04);
  }
}

}  // namespace
}  // namespace dubito
