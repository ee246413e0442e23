#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "inference/chains/rate_search.h"
#include "inference/problems.h"
#include "posterior/contents.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using testing::AllOf;
using testing::ElementsAre;

std::string file_bytes(const Task& task, const Method& method, const FitOptions& options) {
  const ScratchFolder folder;
  fit(task.model, task.data, method, options).save(folder / "m.dubito");
  return folder.read("m.dubito");
}

Recipe recipe_for(const Method& method, const FitOptions& options) {
  return make_recipe(method, {Model(), {}, options, {}});
}

TEST(Fit, GivesTheSameBytesOnAnyNumberOfThreads) {
  const Task task = stripe_task();
  for (const Index chains : {1, 3}) {
    for (const Method& method : {Method(), Method(Dropout{}), Method(Variational{})}) {
      FitOptions options{.steps = 12, .chains = chains, .threads = 1};
      const std::string alone = file_bytes(task, method, options);
      for (const int threads : {2, 5}) {
        options.threads = threads;
        EXPECT_TRUE(file_bytes(task, method, options) == alone) << method.name() << threads;
      }
      options.seed = 1;
      EXPECT_FALSE(file_bytes(task, method, options) == alone);
    }
  }
}

TEST(SlowGates, FindTheInputThatMatters) {
  const Task task = wave_task();
  const Tensor gates = fit(task.model, task.data).sample("hidden1.gate");
  std::array<double, 3> mean_logs{};
  for (Index i = 0; i < gates.size(); ++i) mean_logs[i % 3] += std::log(gates[i]) / 100;
  EXPECT_GT(mean_logs[0], std::max(mean_logs[1], mean_logs[2]) + std::log(5));
}

TEST(Fit, HoldsASiteUntilWarmupEnds) {
  Model model;
  model.random("held", Normal(0, 1), {}, {.mean = 4, .spread = 0, .held_in_warmup = true});
  const auto end_after = [&](Index warmup) {
    return fit(model, {}, Map{.learning_rate = 0.1}, {.steps = 1'000, .warmup = warmup})
        .sample("held")[0];
  };
  EXPECT_NEAR(end_after(999), 4, 1e-4);
  EXPECT_NEAR(end_after(100), 0, 1e-4);
}

TEST(Recipe, KeepsDrawsFromTheSecondHalfOfEachLaterCycle) {
  const Recipe images = recipe_for({}, {.steps = 12'000, .keep = 25});
  ASSERT_EQ(images.kept.size(), 25);
  EXPECT_THAT(std::span(images.kept).first(6), ElementsAre(3199, 3399, 3599, 3799, 3999, 5199));
  EXPECT_EQ(recipe_for({}, {}).warmup, 4'000);
  EXPECT_EQ(recipe_for(Recast{}, {}).warmup, 2'000);
  EXPECT_EQ(recipe_for({}, {.steps = 600}).options.at("cycle"), 100);
  EXPECT_THAT(recipe_for(Sgld{}, {.steps = 4, .warmup = 1}).kept, ElementsAre(1, 2, 3));
}

TEST(Fit, SaysWhereItDivergedAndWhatToTry) {
  const Task task = wave_task();
  EXPECT_THAT([&] { fit(task.model, task.data, Sgld{.rate = 1e6}); },
              AllOf(fails_with<InferenceError>("chain 1 diverged at step"),
                    fails_with<InferenceError>("Try a rate below 1e+06")));
}

TEST(Fit, NoticesAnExplosionThatStaysFinite) {
  Model model;
  model.random("calm", Normal(0, 10));
  model.random("stiff", Normal(0, 1));
  // Each step multiplies "stiff" by -1.1, so it is caught long before it overflows.
  EXPECT_THAT(
      [&] {
        fit(model, {}, Recast{.rate = 2.1, .cycle = 100'000}, {.steps = 100'000, .warmup = 0});
      },
      AllOf(fails_with<InferenceError>("exploded"), fails_with<InferenceError>("\"stiff\"")));
}

TEST(Fit, ChecksWhereTheLastStepLanded) {
  const Task task = wave_task(20);
  EXPECT_THAT([&] { fit(task.model, task.data, Variational{.learning_rate = 1e20}, {.steps = 1}); },
              fails_with<InferenceError>("Try a learning-rate below"));
}

TEST(Fit, BlamesTheModelForANanAtTheStart) {
  Model model;
  const Value group = model.input("group");
  model.random("y", Normal(gather(model.random("a", Normal(0, 1), {2}), group + 1), 1));
  const Data data{{"group", vector_of({0, 1})}, {"y", vector_of({0, 0})}};
  for (const Method& method : {Method(), Method(Recast{}), Method(Nuts{})}) {
    EXPECT_THAT([&] { fit(model, data, method); }, fails_with("is NaN where its sites start"));
  }
}

TEST(RateSearch, FindsAStableRateForAStiffProblem) {
  Model model;
  model.random("w", Normal(0, 0.01), {20});  // Unstable above a rate of 2e-4.
  const Posterior posterior = fit(model, {}, Recast{}, {.steps = 1'200});
  EXPECT_THAT(PosteriorContents::of(posterior).record.options.at("rate"),
              AllOf(testing::Lt(1e-4), testing::Gt(1e-6)));
  EXPECT_EQ(lower_rate(lower_rate(lower_rate(1))), 0.03);
}

TEST(Fit, ReportsProgressAndCanBeCancelled) {
  const Task task = wave_task();
  Progress last;
  FitOptions options{.steps = 65, .chains = 2, .progress = [&](const Progress& progress) {
                       last = progress;
                       return true;
                     }};
  fit(task.model, task.data, {}, options);
  EXPECT_EQ(last.step, 130);
  EXPECT_EQ(last.steps, 130);
  options.progress = [](const Progress& progress) { return progress.step < 30; };
  EXPECT_THROW(fit(task.model, task.data, {}, options), Cancelled);
}

TEST(Options, AreChecked) {
  const auto with = [](const FitOptions& options) {
    return [options] { recipe_for({}, options); };
  };
  EXPECT_THAT(with({.steps = 0}), fails_with("steps is 0"));
  EXPECT_THAT(with({.steps = 1}), fails_with("no draw would be kept"));
  EXPECT_THAT(with({.steps = 10, .warmup = 10}), fails_with("warmup is 10"));
  EXPECT_THAT(with({.batch = -1}), fails_with("batch is -1"));
  EXPECT_THAT(
      [] {
        return Method("dropout", {{"rate", 0.1}});
      },
      fails_with("it takes learning-rate, dropout"));
  EXPECT_THAT([] { return Method(Dropout{.layers = "dence"}); },
              fails_with("Did you mean \"dense\"?"));
  EXPECT_THAT([] { return Method("recats"); }, fails_with("Did you mean \"recast\"?"));
  EXPECT_THAT(
      [] {
        return Method("vi", {{"cycle", 5}});
      },
      fails_with("vi has no option \"cycle\""));
  EXPECT_THAT([] { return Method("recast", {{"cycle", 2.5}}); }, fails_with("a whole number"));
  EXPECT_THAT([] { return Method(Sgld{.rate = std::nan("")}); }, fails_with("rate is nan"));
}

}  // namespace
}  // namespace dubito
