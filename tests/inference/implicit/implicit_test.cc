// Blocks with objectives of their own, and the two methods that need no likelihood.

#include <numbers>

#include "dubito/inference.h"
#include "dubito/ops.h"
#include "dubito/simulate.h"
#include "inference/problems.h"
#include "support/draws.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

std::vector<double> normal_sample(Index rows, double mean, double deviation) {
  std::vector<double> x = normal_numbers(Key(1), rows);
  for (double& number : x) number = mean + deviation * number;
  return x;
}

/// x = mean + deviation * noise, with no density in sight.
Task shifted_noise(Index rows) {
  Task task{.model = {}, .data = {{"x", vector_of(normal_sample(rows, 3, 0.5))}}};
  const Value mean = task.model.random("mean", Normal(0, 5));
  const Value deviation = task.model.random("deviation", LogNormal(0, 1));
  const Value noise = task.model.random_per_row("noise", Normal(0, 1));
  task.model.random("x", Implicit(mean + deviation * noise));
  return task;
}

void expect_posterior(const Posterior& posterior, const std::string& site, double mean,
                      double deviation) {
  const std::vector<double> draws = series_of(posterior.sample(site, {.draws = 10'000}));
  EXPECT_NEAR((mean_of(draws) - mean) / deviation, 0, 0.25);
  EXPECT_NEAR(deviation_of(draws) / deviation, 1, 0.15);
}

// The best replies are a = 1 + b / 2 and b = -a, and no one density has both.
TEST(Objectives, FindTheEquilibriumOfAGame) {
  Model model;
  const Value a = model.random("a", Flat());
  const Value b = model.random("b", Flat());
  const Posterior posterior =
      fit(model, {},
          Blocks{{.sites = "a", .method = Map{}, .objective = {-square(a - 1 - b / 2)}},
                 {.sites = "b", .method = Map{}, .objective = {-square(b + a)}}});
  EXPECT_NEAR(posterior.sample("a")[0], 2.0 / 3, 1e-3);
  EXPECT_NEAR(posterior.sample("b")[0], -2.0 / 3, 1e-3);
}

// "mean" hears only its own rows, and "other" follows the log joint.
TEST(Objectives, KeepThePriorAndSumOverTheRows) {
  const std::vector<double> x = normal_sample(4, 3, 1);
  Model model;
  const Value mean = model.random("mean", Normal(0, 0.5));
  const Value other = model.random("other", Normal(0, 1));
  const Value seen = model.random("x", Normal(mean, 1));
  model.random("y", Normal(mean + other, 0.5));
  const Posterior posterior =
      fit(model, {{"x", vector_of(x)}, {"y", vector_of({9, 9, 9, 9})}},
          Blocks{{.sites = "mean", .method = Nuts{}, .objective = {Normal(mean, 1).log_prob(seen)}},
                 {.method = Map{}}},
          {.steps = 4'000, .keep = 2'000, .chains = 1});
  const std::vector<double> draws = series_of(posterior.sample("mean"));
  EXPECT_NEAR(mean_of(draws), mean_of(x) / 2, 0.04);
  EXPECT_NEAR(deviation_of(draws), std::sqrt(1.0 / 8), 0.03);
  EXPECT_NEAR(series_of(posterior.sample("other")).back(), (9 - mean_of(x) / 2) * 16 / 17, 0.2);
}

// The mean of -(1 - scale * noise)^2 peaks at E[noise] / E[noise^2].
TEST(Objectives, DrawUnclaimedRowLatentsAfresh) {
  Model model;
  const Value x = model.input("x");
  const Value scale = model.random("scale", Flat());
  const Value noise = model.random_per_row("noise", Normal(1, 2));
  const Posterior posterior =
      fit(model, {{"x", vector_of(std::vector<double>(16, 1))}},
          Blocks{{.method = Map{}, .objective = {-square(x - scale * noise)}}});
  EXPECT_NEAR(posterior.sample("scale")[0], 0.2, 0.02);
}

TEST(Objectives, AreChecked) {
  Model model;
  const Value a = model.random("a", Normal(0, 1), {2});
  const Value coin = model.random_per_row("coin", Bernoulli(sigmoid(sum(a))));
  const Value noise = model.random_per_row("noise", Normal(0, 1));
  const auto with = [&](const Value& term) {
    return [&model, term] { fit(model, {}, Blocks{{.method = Map{}, .objective = {term}}}); };
  };
  EXPECT_THAT(with(a), fails_with("has shape [2], but must be a scalar"));
  EXPECT_THAT(with(Model().random("b", Flat())), fails_with("\"b\", which belongs to another"));
  EXPECT_THAT(with(noise * sum(a)), fails_with("but the data has no rows"));
  EXPECT_THAT(with(coin), fails_with("no gradient reaches \"a\""));
}

TEST(ImplicitModels, AreChecked) {
  const Task task = shifted_noise(10);
  EXPECT_THAT([&] { fit(task.model, task.data); }, fails_with("has no density"));
  EXPECT_THAT([&] { fit(task.model, {}, Adversarial{}); }, fails_with("needs data"));
  EXPECT_THAT([&] { fit(task.model, task.data, Blocks{{.method = LikelihoodFree{}}}); },
              fails_with("cannot be the method of a block"));

  Model counts;
  counts.random("x", Poisson(counts.random("rate", HalfFlat())));
  const Data rows{{"x", vector_of({1, 2})}};
  EXPECT_THAT([&] { fit(counts, rows, Adversarial{}); }, fails_with("no gradient reaches"));
  EXPECT_THAT([&] { fit(counts, rows, LikelihoodFree{}); }, fails_with("\"rate\" is improper"));
  EXPECT_THAT(
      [&] {
        fit(counts, {{"x", Tensor({}, std::vector{1.0})}}, LikelihoodFree{});
      },
      fails_with("Give it a first axis"));
  counts.factor("pull", 0);
  EXPECT_THAT([&] { fit(counts, rows, LikelihoodFree{}); }, fails_with("the factor \"pull\""));
}

TEST(ImplicitModels, ResumeToTheSameBytesOnOtherThreads) {
  const Task task = shifted_noise(40);
  for (const Method& method :
       {Method(Adversarial{.critic_units = 8}), Method(LikelihoodFree{.critic_units = 4})}) {
    const std::vector<std::byte> whole =
        fit(task.model, task.data, method, {.steps = 120, .threads = 1}).to_bytes();
    const ScratchFolder scratch;
    FitOptions options{.steps = 120,
                       .threads = 2,
                       .progress = [](const Progress& now) { return now.step < 60; },
                       .checkpoints = {.folder = scratch / "checkpoints"}};
    EXPECT_THROW(fit(task.model, task.data, method, options), Cancelled);
    options.progress = {};
    options.checkpoints.resume = true;
    EXPECT_TRUE(fit(task.model, task.data, method, options).to_bytes() == whole);
    EXPECT_EQ(
        posterior_predictive(task.model, Posterior::from_bytes(whole), task.data, {.draws = 3})
            .at("x")
            .shape(),
        (Shape{3, 40}));
  }
}

TEST(SlowAdversarial, BothGamesRecoverAGaussian) {
  const Task task = shifted_noise(1'000);
  for (const char* game : {"plain", "wasserstein"}) {
    const Posterior posterior =
        fit(task.model, task.data, Adversarial{.game = game, .critic_units = 16}, {.steps = 4'000});
    EXPECT_NEAR(posterior.sample("mean")[0], 3, 0.06) << game;
    EXPECT_NEAR(posterior.sample("deviation")[0], 0.5, 0.06) << game;
    EXPECT_THAT(posterior.warnings(), ::testing::IsEmpty());
  }
}

TEST(Adversarial, WarnsOfRowsThatItMisses) {
  const Task task = shifted_noise(200);
  EXPECT_THAT(fit(task.model, task.data, Adversarial{}, {.steps = 2}).warnings(),
              ::testing::Contains(::testing::HasSubstr("no simulated row near them")));
}

TEST(SlowLikelihoodFree, RecoversANormalMean) {
  constexpr Index rows = 50;
  const std::vector<double> x = normal_sample(rows, 3, 0.5);
  Model model;
  const Value mean = model.random("mean", Normal(0, 10));
  model.random("x", Implicit(mean + 0.5 * model.random_per_row("noise", Normal(0, 1))));
  const Posterior posterior = fit(model, {{"x", vector_of(x)}}, LikelihoodFree{}, {.steps = 3'000});
  const double precision = 0.01 + 4 * rows;
  expect_posterior(posterior, "mean", 4 * rows * mean_of(x) / precision, 1 / std::sqrt(precision));
  EXPECT_THAT(posterior.warnings(), ::testing::IsEmpty());
}

// The prior is as strong as the data, and no gradient passes through a count.
TEST(SlowLikelihoodFree, RecoversAPoissonRate) {
  const std::vector<double> x{4, 7, 5, 3, 6, 8, 5, 4, 6, 2, 9, 5, 4, 6, 7, 5};
  Model model;
  model.random("x", Poisson(model.random("rate", Gamma(64, 16))));
  const double concentration = 64 + 16 * mean_of(x);
  expect_posterior(fit(model, {{"x", vector_of(x)}}, LikelihoodFree{}, {.steps = 3'000}), "rate",
                   concentration / 32, std::sqrt(concentration) / 32);
}

}  // namespace
}  // namespace dubito
