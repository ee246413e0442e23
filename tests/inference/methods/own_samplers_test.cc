// Densities and samplers that a user supplies.

#include "inference/exact.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// Means 1 and -2, standard deviations 1 and 0.5, and correlation 0.6.
double gaussian(std::span<const double> x, std::span<double> gradient) {
  const double u = x[0] - 1;
  const double v = (x[1] + 2) / 0.5;
  if (!gradient.empty()) {
    gradient[0] = -(u - 0.6 * v) / 0.64;
    gradient[1] = -(v - 0.6 * u) / 0.64 / 0.5;
  }
  return -(u * u - 1.2 * u * v + v * v) / 0.64 / 2;
}

/// Unadjusted Langevin dynamics with a fixed step.
Sampler langevin(double step, bool uses_batches = false) {
  const auto move = [step](SamplerState& state, const SamplerStep& now) {
    std::vector<double> gradient(state.position.size());
    const double log_density = now.log_density(state.position, gradient);
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      state.position[i] += step / 2 * gradient[i] + std::sqrt(step) * now.random.normal();
    }
    return StepReport{.log_density = log_density};
  };
  return {.name = "langevin", .step = move, .uses_batches = uses_batches};
}

TEST(Random, GivesIndependentNormalAndUniformNumbers) {
  constexpr int count = 40'000;
  Random random(1);
  std::vector<double> normal;
  std::vector<double> uniform;
  double below = 0;
  for (int i = 0; i < count; ++i) {
    normal.push_back(random.normal());
    uniform.push_back(random.uniform());
    below += uniform.back() < 0.25 ? 1.0 / count : 0;
  }
  EXPECT_NEAR(std::reduce(normal.begin(), normal.end()) / count, 0, 0.02);
  EXPECT_NEAR(std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0) / count, 1,
              0.03);
  EXPECT_NEAR(below, 0.25, 0.01);
  EXPECT_NEAR(correlation(normal, uniform), 0, 0.02);
  EXPECT_NE(Random(1)(), Random(2)());
}

TEST(SlowCallback, IsSampledByEverySampler) {
  const FitOptions long_run{.steps = 200'000, .keep = 1'000, .chains = 4};
  const std::vector<std::pair<Method, FitOptions>> runs{
      {RecastAdaptive{}, long_run},
      {Recast{.rate = 0.02}, long_run},
      {Sgld{.rate = 0.5}, {.steps = 200'000, .keep = 100, .chains = 32}},
      {Sghmc{.rate = 0.02}, long_run},
      {Hmc{.leapfrogs = 5}, {}},
      {Nuts{}, {}},
      {Metropolis{}, {}},
      {langevin(0.02), long_run}};
  for (const auto& [method, options] : runs) {
    SCOPED_TRACE(method.name());
    const Summary summary = summarise(fit(gaussian, {0, 0}, method, options));
    expect_moments(summary, "x[0]", {1, 1});
    expect_moments(summary, "x[1]", {-2, 0.5});
  }
}

TEST(Callback, StartsWhereItIsToldAndSurvivesItsFile) {
  const ScratchFolder folder;
  fit(gaussian, {5, 7}, Sgld{.rate = 1e-20}, {.steps = 6}).save(folder / "m.dubito");
  const Tensor draws = Posterior::load(folder / "m.dubito").sample("x");
  EXPECT_NEAR(draws[0], 5, 1e-8);
  EXPECT_NEAR(draws[1], 7, 1e-8);
}

TEST(Callback, IsCheckedBeforeItIsSampled) {
  const auto no_gradient = [](std::span<const double> x, std::span<double>) {
    return std::log(x[0]) - x[0];
  };
  EXPECT_THAT([&] { fit(no_gradient, {1}); }, fails_with("element 0 of its gradient"));
  EXPECT_THAT([&] { fit(no_gradient, {0}, Metropolis{}); }, fails_with("-inf at the start"));
  EXPECT_THAT([&] { fit(gaussian, {}); }, fails_with("no elements"));
  EXPECT_THAT([&] { fit(gaussian, {0, 0}, Variational{}); }, fails_with("vi needs a model"));

  // Below 0 it is NaN, which Metropolis must reject. The rest is Gamma(2, 1).
  expect_moments(summarise(fit(no_gradient, {1}, Metropolis{})), "x[0]", {2, std::sqrt(2)});
}

TEST(SlowMetropolis, LearnsScalesAndCorrelations) {
  // A ridge a thousand times longer than it is wide, and a third direction far thinner still.
  const auto ridge = [](std::span<const double> x, std::span<double>) {
    return -(std::pow(x[0] / 100, 2) + std::pow((x[1] - x[0]) / 0.1, 2) +
             std::pow(x[2] / 1e-3, 2)) /
           2;
  };
  const Posterior posterior = fit(ridge, {0, 0, 0}, Metropolis{});
  const Summary summary = summarise(posterior);
  expect_moments(summary, "x[1]", {0, 100});
  expect_moments(summary, "x[2]", {0, 1e-3});
  EXPECT_GT(summary.at("x[0]").ess, 1'500);
  EXPECT_THAT(posterior.warnings(), testing::IsEmpty());
}

TEST(SlowMetropolis, SamplesManyDimensionsWithoutCorrelations) {
  Model model;
  model.random("x", Normal(3, 2), {120});
  const Tensor draws = fit(model, {}, Metropolis{}, {.steps = 60'000, .chains = 1}).sample("x");
  double squares = 0;
  for (const double x : numbers_of(draws)) squares += (x - 3) * (x - 3);
  EXPECT_NEAR(squares / static_cast<double>(draws.size()), 4, 0.4);
}

// Without its correction, this proposal's drift would move the mean by a standard deviation.
TEST(SlowMetropolisHastings, CorrectsALopsidedProposal) {
  Model model;
  model.random("x", Normal(0, 1));
  const Sampler drifting = metropolis_hastings([](std::span<double> position, Random& random) {
    const double move = 0.5 + random.normal();
    position[0] += move;
    return (std::pow(move - 0.5, 2) - std::pow(move + 0.5, 2)) / 2;
  });
  expect_moments(summarise(fit(model, {}, drifting)), "x", {0, 1});
}

TEST(SlowMetropolisHastings, WalksOverCountsAndStaysInTheirSupport) {
  Model model;
  model.random("n", Poisson(2));
  const Sampler up_or_down = metropolis_hastings([](std::span<double> position, Random& random) {
    position[0] += random.uniform() < 0.5 ? 1 : -1;
    return 0.0;
  });
  const Summary summary = summarise(fit(model, {}, up_or_down), {.probabilities = {0}});
  expect_moments(summary, "n", {2, std::sqrt(2)});
  EXPECT_EQ(summary.at("n").quantiles[0], 0);
}

TEST(SlowOwnSampler, GetsScaledBatches) {
  const Line line;
  line.expect_exact(fit(line.model, line.data, langevin(1e-3, /*uses_batches=*/true),
                        {.steps = 150'000, .warmup = 5'000, .batch = 20}));
}

TEST(OwnSampler, GetsItsMemoryAndTheSameBytesOnAnyNumberOfThreads) {
  const Line line;
  const Sampler counter{.name = "counter",
                        .init = [](SamplerState& state) { state.memory = {10}; },
                        .step =
                            [](SamplerState& state, const SamplerStep& now) {
                              state.position = {state.memory[0]++, now.random.uniform()};
                              return StepReport{};
                            }};
  const auto on = [&](int threads) {
    return fit(line.model, line.data, counter, {.steps = 4, .chains = 2, .threads = threads});
  };
  EXPECT_THAT(numbers_of(on(1).sample("a")), testing::ElementsAre(12, 13, 12, 13));
  EXPECT_NE(on(1).sample("b")[0], on(1).sample("b")[2]);
  EXPECT_TRUE(bytes_of(on(1)) == bytes_of(on(2)));
}

TEST(OwnSampler, IsToldOfItsFaults) {
  const Line line;
  const auto with = [&](const Sampler& sampler) {
    return [&line, sampler] { fit(line.model, line.data, sampler, {.steps = 100}); };
  };
  Sampler undeclared = langevin(1e-3);
  undeclared.uses_gradient = false;
  EXPECT_THAT(with(undeclared), fails_with("its uses_gradient is false"));
  EXPECT_THAT(with(langevin(10)), fails_with<InferenceError>("Try smaller steps in langevin"));
  EXPECT_THAT(with({.name = "idle"}), fails_with("idle has no step"));
  EXPECT_THAT(with({.step = undeclared.step}), fails_with("needs a name"));
  const auto shrink = [](SamplerState& state) { state.position.pop_back(); };
  EXPECT_THAT(with({"short", shrink, undeclared.step}), fails_with("a position of 1 elements"));

  const Sampler wild = metropolis_hastings([](std::span<double> position, Random& random) {
    position[0] += 1e3 * random.normal();
    return 0.0;
  });
  EXPECT_THAT(fit(line.model, line.data, wild, {.steps = 400}).warnings(),
              Contains(HasSubstr("of its proposals")));
}

}  // namespace
}  // namespace dubito
