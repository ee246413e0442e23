// Fits on a device, beside the same fits on our own engine.

#include "support/device.h"

#include "dubito/scan.h"
#include "inference/chains/chain.h"
#include "inference/chains/driver.h"
#include "inference/exact.h"
#include "posterior/contents.h"
#include "support/errors.h"
#include "support/fake_job.h"

namespace dubito {
namespace {

FitOptions on_device(FitOptions options) {
  options.device = test_device();
  return options;
}

/// The devices' float32 normals differ in their last bit, even in a fit in float64.
constexpr double noise_rounding = 1e-5;

void expect_same_draws(const Posterior& found, const Posterior& expected,
                       double tolerance = noise_rounding) {
  const Data& table = PosteriorContents::of(found).table;
  for (const auto& [name, draws] : PosteriorContents::of(expected).table) {
    ASSERT_EQ(table.at(name).shape(), draws.shape()) << name;
    double worst = 0;
    for (Index i = 0; i < draws.size(); ++i) {
      const double error = std::abs(table.at(name)[i] - draws[i]) / (1 + std::abs(draws[i]));
      worst = error <= worst ? worst : error;
    }
    EXPECT_LE(worst, tolerance) << name;
  }
  EXPECT_EQ(found.warnings().size(), expected.warnings().size());
}

void expect_same_fit(const Task& task, const Method& method, const FitOptions& options,
                     double tolerance = noise_rounding) {
  SCOPED_TRACE(method.name());
  expect_same_draws(fit(task.model, task.data, method, on_device(options)),
                    fit(task.model, task.data, method, options), tolerance);
}

/// Smooth, so that no rounding flips a ReLU. Its 61 rows make batches of 15 and 16.
Task smooth_task() {
  Task task{.model = {}, .data = wave_task(61).data};
  const Value hidden = nn::dense(task.model, "hidden", task.model.input("x", {3}), {.units = 7});
  nn::regression_head(task.model, "y", tanh(hidden));
  return task;
}

const FitOptions hundred_steps{
    .steps = 100, .batch = 16, .chains = 3, .precision = Precision::float64};

bool is_in_lockstep(const Task& task, const Method& method, const FitOptions& options) {
  const Plan plan(task.model, task.data, method, options);
  return CompiledPlan<double>(plan).runs_in_lockstep();
}

TEST(SlowDeviceFit, TakesOurStepsManyToACall) {
  const Task task = smooth_task();
  for (const Method& method : std::vector<Method>{
           Sgld{.rate = 0.01}, Recast{.rate = 0.01}, Sghmc{.rate = 0.001}, RecastAdaptive{},
           Variational{}, Dropout{}, Ensemble{}, Bootstrap{}, Map{}}) {
    EXPECT_TRUE(is_in_lockstep(task, method, on_device(hundred_steps))) << method.name();
    EXPECT_FALSE(is_in_lockstep(task, method, hundred_steps));
    expect_same_fit(task, method, hundred_steps);
  }
}

TEST(SlowDeviceFit, TakesOurStepsInFloat32) {
  FitOptions options = hundred_steps;
  options.precision = Precision::float32;
  for (const Method& method : std::vector<Method>{Recast{.rate = 0.01}, RecastAdaptive{}, Map{}})
    expect_same_fit(smooth_task(), method, options, 1e-3);
}

TEST(SlowDeviceFit, TakesOurStepsOnPictures) {
  expect_same_fit(stripe_task(40), RecastAdaptive{}, hundred_steps);
  EXPECT_TRUE(
      is_in_lockstep(stripe_task(40), RecastAdaptive{.muon = 0.05}, on_device(hundred_steps)));
  expect_same_fit(stripe_task(40), RecastAdaptive{.muon = 0.05}, hundred_steps);
}

TEST(SlowDeviceFit, TakesOurStepsWithNoNetworkOrNoRows) {
  Task prior;
  prior.model.random("sigma", HalfNormal(2), {3});
  for (const Task& task : {Task(Line()), prior}) {
    for (const Method& method : std::vector<Method>{Sghmc{.rate = 0.01}, Variational{}, Map{}})
      expect_same_fit(task, method, {.steps = 100, .precision = Precision::float64});
  }
}

TEST(SlowDeviceFit, GivesGradientsToMethodsThatDecideOnTheHost) {
  const FitOptions options{.steps = 100, .chains = 2, .precision = Precision::float64};
  const Method blocks(std::vector<Block>{{"a", Metropolis{}}, {"b", Sghmc{.rate = 0.01}}});
  for (const Method& method :
       std::vector<Method>{Nuts{}, Hmc{.leapfrogs = 4}, Mclmc{}, Metropolis{}, blocks}) {
    expect_same_fit(Line(), method, options);
  }
  for (const Method& method : std::vector<Method>{Ivon{}, Swag{}})
    expect_same_fit(smooth_task(), method, hundred_steps);
}

TEST(SlowDeviceFit, TakesOurStepsThroughRecurrentLayers) {
  constexpr Index rows = 61;
  Task task{.model = {}, .data = wave_task(rows).data};
  task.data["x"] = Tensor({rows, 6, 2}, normal_numbers(Key(3), rows * 6 * 2));
  task.data["length"] = Tensor({rows}, uniform_numbers(Key(4), rows, 0, 7));
  const Value x = task.model.input("x", {6, 2});
  const Value length = task.model.input("length");
  const Value lstm = nn::lstm(task.model, "lstm", x, {.units = 5});
  const Value gru = nn::gru(task.model, "gru", x, {.units = 5}, length);
  nn::regression_head(task.model, "y", lstm + gru);
  expect_same_fit(task, Dropout{.dropout = 0.2}, hundred_steps, 1e-9);
}

TEST(SlowDeviceFit, GivesNutsTheGradientsOfALongLoop) {
  constexpr Index times = 2'000;
  Task garch{.model = {}, .data = {{"y", vector_of(normal_numbers(Key(1), times))}}};
  const Value base = garch.model.random("base", HalfNormal(2));
  const Value news = garch.model.random("news", Beta(1, 2));
  const Value memory = garch.model.random("memory", Uniform(0, 1 - news));
  const auto step = [&](const Value& variance, const Value& y) {
    return std::pair(base + news * square(y) + memory * variance, variance);
  };
  garch.model.random("y", Normal(0, sqrt(scan(step, 1, Value(garch.data.at("y"))).second)));
  expect_same_fit(garch, Nuts{.depth = 3}, {.steps = 30, .chains = 1});
}

TEST(SlowDeviceFit, StopsEachMemberWhereOurEngineDoes) {
  FitOptions options{.steps = 600, .warmup = 0, .chains = 5, .precision = Precision::float64};
  expect_same_fit(smooth_task(), Ensemble{.learning_rate = 0.03, .validation = 0.3}, options);
}

TEST(SlowDeviceFit, FindsOurRateAndOurTemperature) {
  const Line line;
  const FitOptions options{.steps = 2'000, .chains = 2, .precision = Precision::float64};
  for (const Method& method : std::vector<Method>{Recast{}, Sghmc{}}) {
    const Posterior ours = fit(line.model, line.data, method, options);
    const Posterior theirs = fit(line.model, line.data, method, on_device(options));
    expect_same_draws(theirs, ours);
    const auto& expected = PosteriorContents::of(ours);
    const auto& found = PosteriorContents::of(theirs);
    EXPECT_EQ(found.record.options, expected.record.options);
    const auto temperature = [](const Health& health) {
      return health.kinetic_temperature ? *health.kinetic_temperature
                                        : health.configurational_temperature.value();
    };
    EXPECT_NEAR(temperature(*found.health), temperature(*expected.health), 1e-4);
  }
}

TEST(SlowDeviceFit, SaysWhereAChainDivergedAsOurEngineDoes) {
  const Line line;
  const auto message = [&](const FitOptions& options) -> std::string {
    try {
      fit(line.model, line.data, Recast{.rate = 1e9}, options);
    } catch (const InferenceError& error) {
      return error.what();
    }
    return "no error";
  };
  // In float32 the engine's sum over a tile would overflow a step before the device's, in double.
  const FitOptions options{.steps = 400, .chains = 1, .precision = Precision::float64};
  EXPECT_THAT(message(options), testing::HasSubstr("diverged at step"));
  EXPECT_EQ(message(on_device(options)), message(options));
}

/// The bytes are the same only where XLA's kernels are deterministic, as the CPU plug-in's are.
TEST(SlowDeviceFit, ResumesToTheSameBytes) {
  const Task task = smooth_task();
  for (const Method& method :
       std::vector<Method>{RecastAdaptive{}, Ensemble{.learning_rate = 0.03, .validation = 0.3}}) {
    const ScratchFolder scratch;
    FitOptions options = on_device({.steps = 600, .keep = 8, .batch = 16, .chains = 3});
    const std::vector whole = fit(task.model, task.data, method, options).to_bytes();
    options.checkpoints = {.folder = scratch / "checkpoints", .resume = true};
    options.checkpoints.warn = [](const std::string& message) { ADD_FAILURE() << message; };
    for (const Index limit : {100, 400}) {
      options.progress = [&](const Progress& progress) { return progress.step < limit; };
      EXPECT_THROW(fit(task.model, task.data, method, options), Cancelled);
    }
    options.progress = {};
    EXPECT_TRUE(fit(task.model, task.data, method, options).to_bytes() == whole) << method.name();
  }
}

TEST(SlowDeviceFit, GoesOnFromOurEnginesCheckpointWhoseChainsAreApart) {
  const Task task = smooth_task();
  const ScratchFolder scratch;
  FitOptions options = hundred_steps;
  options.threads = 1;
  const Posterior whole = fit(task.model, task.data, RecastAdaptive{}, options);
  options.checkpoints = {.folder = scratch / "checkpoints", .resume = true};
  options.progress = [](const Progress& progress) { return progress.step < 140; };
  EXPECT_THROW(fit(task.model, task.data, RecastAdaptive{}, options), Cancelled);
  options.progress = {};
  std::string warning;
  options.checkpoints.warn = [&](const std::string& message) { warning = message; };
  expect_same_draws(fit(task.model, task.data, RecastAdaptive{}, on_device(options)), whole);
  EXPECT_THAT(warning, testing::HasSubstr("rounded differently"));
}

TEST(SlowDeviceFit, GivesEachRankAGroupOfChains) {
  const Task task = smooth_task();
  FitOptions options = hundred_steps;
  options.chains = 5;
  const Posterior expected = fit(task.model, task.data, RecastAdaptive{}, options);
  const ScratchFolder scratch;
  options.checkpoints = {.folder = scratch / "checkpoints", .seconds = 0.001};
  const Plan plan(task.model, task.data, RecastAdaptive{}, on_device(options));
  expect_same_draws(
      FakeJob(2).run([&](Lead& lead) { return drive(plan, &lead); },
                     [&](Follower& follower, int /*rank*/) { assist(plan, follower); }),
      expected);
}

TEST(SlowDevicePrediction, HasOurDrawsAndOurNoise) {
  const Task task = smooth_task();
  for (const Method& method : std::vector<Method>{RecastAdaptive{}, Variational{}, Dropout{}}) {
    const Posterior posterior = fit(task.model, task.data, method, hundred_steps);
    for (const Index rows : {1, 37}) {
      const Data inputs{{"x", task.data.at("x").rows(0, rows)}};
      const Predictive ours = posterior.predict(inputs, {.draws = 7, .seed = 3});
      const Predictive theirs =
          posterior.predict(inputs, {.draws = 7, .seed = 3, .device = test_device()});
      EXPECT_THAT(numbers_of(theirs.parameters.at("location")),
                  testing::Pointwise(testing::DoubleNear(noise_rounding),
                                     numbers_of(ours.parameters.at("location"))));
    }
  }
}

TEST(DeviceFit, IsRefusedForADensityThatIsAFunction) {
  const LogDensity density = [](std::span<const double> x, std::span<double> /*gradient*/) {
    return -x[0] * x[0];
  };
  EXPECT_THAT([&] { fit(density, {0.0}, Metropolis{}, on_device({})); },
              fails_with("runs only on the device cpu"));
}

}  // namespace
}  // namespace dubito
