#include <gmock/gmock.h>

#include <numbers>

#include "inference/exact.h"
#include "posterior/contents.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::IsEmpty;

TEST(SlowMclmc, FindsTheConjugatePosterior) {
  const Line line;
  const Posterior posterior = fit(line.model, line.data, Mclmc{});
  line.expect_exact(posterior);
  EXPECT_THAT(posterior.warnings(), IsEmpty());
}

TEST(SlowMclmc, SamplesOneSkewedElement) {
  Model model;
  model.random("sigma", HalfNormal(2));
  expect_moments(summarise(fit(model, {}, Mclmc{})), "sigma",
                 {2 * std::sqrt(2 / std::numbers::pi), 2 * std::sqrt(1 - 2 / std::numbers::pi)});
}

// Under flat priors on the mean and the log scale, the mean has a Student-t posterior.
TEST(SlowMclmc, NeedsNoStandardUnits) {
  constexpr Index rows = 50;
  for (const double unit : {1e-4, 1e4}) {
    std::vector<double> y = normal_numbers(Key(1), rows);
    for (double& value : y) value = unit * (30 + value);
    const double mean = std::reduce(y.begin(), y.end()) / rows;
    double squares = 0;
    for (const double value : y) squares += (value - mean) * (value - mean);
    Model model;
    const Value location = model.random("mu", Normal(0, 1e7));
    model.random("y", Normal(location, exp(model.random("log_scale", Normal(0, 100)))));
    expect_moments(summarise(fit(model, {{"y", vector_of(y)}}, Mclmc{})), "mu",
                   {mean, std::sqrt(squares / rows / (rows - 3))});
  }
}

TEST(SlowMclmc, ServesAsABlock) {
  const Line line;
  line.expect_exact(fit(line.model, line.data,
                        Blocks{{.sites = "a", .method = Mclmc{}}, {.method = Metropolis{}}}));
}

// No one step suits both the neck of Neal's funnel and its mouth.
TEST(SlowMclmc, WarnsOfAFunnel) {
  Model model;
  model.random("x", Normal(0, exp(model.random("v", Normal(0, 3)))), {9});
  EXPECT_THAT(fit(model, {}, Mclmc{}).warnings(), testing::Not(IsEmpty()));
}

TEST(MclmcFit, StartsOnlyANetworkAsAnEnsemble) {
  const auto ensemble_steps = [](const Task& task) {
    const Posterior posterior = fit(task.model, task.data, Mclmc{}, {.steps = 80, .chains = 1});
    return PosteriorContents::of(posterior).record.options.at("ensemble-steps");
  };
  EXPECT_EQ(ensemble_steps(wave_task(40)), 10);
  EXPECT_EQ(ensemble_steps(Line()), 0);
}

TEST(MclmcFit, RefusesWhatCannotWork) {
  const Line line;
  EXPECT_THAT([&] { fit(line.model, line.data, Mclmc{}, {.batch = 8}); },
              fails_with("each step needs all 40 rows"));
  EXPECT_THAT([&] { fit(line.model, line.data, Mclmc{.ensemble_steps = 50}, {.steps = 100}); },
              fails_with("no step to tune on"));
}

}  // namespace
}  // namespace dubito
