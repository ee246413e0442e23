#include "inference/health/health.h"

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Health health_of(const Task& task, const Method& method, const FitOptions& options) {
  return *PosteriorContents::of(fit(task.model, task.data, method, options)).health;
}

auto warns(const std::string& text) {
  return testing::Field(&Health::warnings,
                        Contains(testing::AllOf(HasSubstr(text), HasSubstr(". Try "))));
}

/// No rows: only a Gaussian prior.
Task prior_task(Index size, double scale = 1) {
  Task task;
  task.model.random("w", Normal(0, scale), {size});
  return task;
}

/// y = 2 x + noise of sd 0.5.
Task line_task() {
  const std::vector<double> x = normal_numbers(Key(1), 64);
  std::vector<double> y = normal_numbers(Key(2), 64);
  for (Index i = 0; i < 64; ++i) y[i] = 2 * x[i] + 0.5 * y[i];
  Task task{.model = {}, .data = {{"x", vector_of(x)}, {"y", vector_of(y)}}};
  const Value slope = task.model.random("slope", Normal(0, 3));
  task.model.random("y", Normal(slope * task.model.input("x"), 0.5));
  return task;
}

/// The health of line_task's slope if the recipe had stored these draws.
Health health_of_draws(const std::vector<double>& slopes, const Method& method,
                       const FitOptions& options, Index parameters = 1) {
  const Task task = line_task();
  Request request{task.model, task.data, options, traits_of(task.model, task.data)};
  const Recipe recipe = make_recipe(method, request);
  PosteriorContents contents = PosteriorContents::of(fit(task.model, task.data, method, options));
  contents.table.at("slope") = vector_of(slopes);
  request.traits.parameters = parameters;
  request.traits.layered = parameters > 1;
  const std::vector<SamplerStatistics> statistics(recipe.chains);
  return assess(
      {request, recipe, log_joint(task.model, task.data, recipe.guide), contents, statistics});
}

TEST(SlowHealth, SoundFitsHaveNoWarning) {
  EXPECT_THAT(health_of(wave_task(), {}, {}).warnings, IsEmpty());
  for (const Method& method :
       {Method(RecastAdaptive{}), Method(Nuts{}), Method(Hmc{}), Method(Variational{})}) {
    EXPECT_THAT(health_of(line_task(), method, {}).warnings, IsEmpty()) << method.name();
  }
}

TEST(Health, ScoresBesideAGaussianBaseline) {
  const Task task = line_task();
  double squares = 0;
  double mean = 0;
  double loss = 0;
  for (Index i = 0; i < 64; ++i) {
    const double y = task.data.at("y")[i];
    mean += y / 64, squares += y * y / 64;
    loss += 2 * std::pow(y - 2 * task.data.at("x")[i], 2) / 64;
  }
  const Health health = health_of_draws({2}, Map{}, {.steps = 1});
  const double log_two_pi = std::log(2 * std::numbers::pi);
  EXPECT_NEAR(*health.nll, loss + std::log(0.5) + log_two_pi / 2, 1e-9);
  EXPECT_NEAR(*health.baseline_nll, (log_two_pi + std::log(squares - mean * mean) + 1) / 2, 1e-9);
  EXPECT_THAT(health.warnings, IsEmpty());
  EXPECT_THAT(health_of_draws({0}, Map{}, {.steps = 1}), warns("the target's mean"));
}

TEST(Health, WarnsOfADeadNetworkThatPredictsTheClassFrequencies) {
  std::vector<double> labels(64);
  std::fill_n(labels.begin(), 16, 1);
  Task task{.model = {}, .data = {{"x", vector_of(labels)}, {"y", vector_of(labels)}}};
  const Value dead = relu(task.model.input("x") - 9);
  nn::classification_head(task.model, "y", reshape(dead, {1}), 2);
  const Health health = health_of(task, Map{.learning_rate = 0.05}, {.steps = 200});
  EXPECT_NEAR(*health.baseline_nll, -0.25 * std::log(0.25) - 0.75 * std::log(0.75), 1e-12);
  EXPECT_NEAR(*health.nll, *health.baseline_nll, 0.002);
  EXPECT_THAT(health, warns("no better than the class frequencies"));
}

TEST(Health, NamesACollapsedMemberOrCycle) {
  const Health members = health_of_draws({2, 0, 2.05}, Ensemble{}, {.steps = 1, .chains = 3});
  EXPECT_EQ(members.collapsed, 1);
  EXPECT_THAT(members, warns("the rest: member 2."));
  EXPECT_THAT(health_of_draws({2, 2.1, 0, 0.1, 2, 1.9}, RecastAdaptive{.cycle = 4},
                              {.steps = 16, .keep = 6}),
              warns("the rest: cycle 3."));
}

TEST(Health, WarnsOfChainsThatAreStuckApart) {
  const FitOptions options{.steps = 60, .keep = 50, .chains = 2};
  const Method method = Sghmc{.rate = 1e-3};
  std::vector<double> slopes(100, -5);
  std::fill_n(slopes.begin(), 50, 5);
  const Health still = health_of_draws(slopes, method, options);
  EXPECT_EQ(still.latent_r_hat, INFINITY);
  EXPECT_THAT(still, warns("never move in 2 of 2 chains"));

  const std::vector<double> noise = normal_numbers(Key(3), 100);
  for (Index i = 0; i < 100; ++i) slopes[i] += noise[i];
  EXPECT_THAT(health_of_draws(slopes, method, options), warns("\"slope\" have not mixed"));
  EXPECT_THAT(health_of_draws(slopes, method, options, 1'000), warns("have not settled"));
}

// Every half of a chain makes the same slow round, so R-hat cannot see it.
TEST(Health, WarnsOfTooFewEffectiveDraws) {
  std::vector<double> slopes(400);
  for (Index i = 0; i < 400; ++i) slopes[i] = 2 + 0.05 * std::sin(std::numbers::pi * i / 100);
  EXPECT_THAT(health_of_draws(slopes, Sghmc{.rate = 1e-3}, {.steps = 480, .keep = 400}).warnings,
              ElementsAre(HasSubstr("400 draws are worth only")));
}

TEST(Health, WarnsOfDivergencesAndOfTheDepthLimit) {
  Task bounded;
  const Value x = bounded.model.random("x", Normal(0, 1));
  bounded.model.random("seen", Normal(0 * sqrt(4 - square(x)), 1));
  bounded.data["seen"] = scalar(0);
  const FitOptions options{.steps = 300, .chains = 1};
  EXPECT_THAT(health_of(bounded, Nuts{}, options), warns("of 150 steps diverged"));
  EXPECT_THAT(health_of(prior_task(20), Nuts{.depth = 1}, options), warns("depth limit"));
}

TEST(Health, WarnsOfADensityTooLargeForFloat32) {
  Task task = prior_task(1);
  task.model.random("far", Normal(0, 1));
  task.data["far"] = scalar(1e4);
  FitOptions options{.steps = 20, .chains = 1, .precision = Precision::float32};
  EXPECT_THAT(health_of(task, Hmc{}, options), warns("float64"));
  options.precision = Precision::automatic;
  EXPECT_THAT(health_of(task, Hmc{}, options), testing::Not(warns("float64")));
}

// On a standard normal, a Langevin step of rate r runs at T / (1 - r / 2), and a momentum step at
// T / (1 - r (1 - beta) / (2 (1 + beta))).
TEST(Health, MeasuresTheTemperature) {
  const Task task = prior_task(500);
  const auto health = [&](const Method& method) {
    return health_of(task, method, {.steps = 2'400, .keep = 2});
  };
  const Health cool = health(Recast{.rate = 0.1, .temperature = 0.25});
  EXPECT_NEAR(*cool.configurational_temperature, 0.25, 0.025);
  EXPECT_LT(*cool.temperature_error, 0.01);
  EXPECT_THAT(cool.warnings, IsEmpty());
  EXPECT_NEAR(*health(Sghmc{0.1, 0.25, 0.8}).kinetic_temperature, 0.25, 0.01);
  const Health hot = health(Sghmc{.rate = 5.6, .momentum = 0.5});
  EXPECT_NEAR(*hot.kinetic_temperature, 15, 0.55);
  EXPECT_THAT(hot, warns("ran at a temperature of"));
}

TEST(Health, TakesAnyOutcome) {
  Task task;
  task.data = {{"y", Tensor({5, 2, 3}, uniform_numbers(Key(1), 30, 1, 2))}, {"seen", scalar(1)}};
  const Value scale = task.model.random("scale.weight", HalfNormal(1), {50, 3});
  task.model.random("y", HalfCauchy(mean(scale, 0)), {2, 3});
  task.model.random("seen", Normal(0, 1));
  EXPECT_TRUE(health_of(task, {}, {.steps = 120}).prediction_r_hat);
  task.data["y"] = Tensor({1, 2, 3}, std::vector(6, 1.0));
  EXPECT_FALSE(health_of(task, Variational{}, {.steps = 1}).baseline_nll);
  EXPECT_TRUE(health_of(prior_task(300), {}, {.steps = 120}).latent_r_hat);
}

TEST(Health, SurvivesTheFileWithNumbersThatAreNotFinite) {
  const Task task = prior_task(1);
  PosteriorContents contents = PosteriorContents::of(fit(task.model, {}, Map{}, {.steps = 1}));
  Health& health = *contents.health;
  health.nll = -INFINITY, health.latent_r_hat = INFINITY, health.latent_ess = NAN;
  health.acceptance = 0.1, health.divergences = 3, health.warnings = {"one", "two"};
  const ScratchFolder folder;
  PosteriorContents::wrap(contents).save(folder / "m.dubito");
  const Posterior loaded = Posterior::load(folder / "m.dubito");
  const Health& found = *PosteriorContents::of(loaded).health;
  EXPECT_THAT((std::vector{*found.nll, *found.latent_r_hat, *found.acceptance, *found.divergences}),
              ElementsAre(-INFINITY, INFINITY, 0.1, 3));
  EXPECT_TRUE(std::isnan(*found.latent_ess));
  EXPECT_FALSE(found.baseline_nll);
  EXPECT_THAT(loaded.warnings(), ElementsAre("one", "two"));

  contents.health.reset();
  PosteriorContents::wrap(contents).save(folder / "m.dubito");
  EXPECT_THAT(Posterior::load(folder / "m.dubito").warnings(), IsEmpty());
}

}  // namespace
}  // namespace dubito
