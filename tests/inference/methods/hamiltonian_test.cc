#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "inference/problems.h"
#include "posterior/contents.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

TEST(HamiltonianFit, GivesTheSameBytesOnAnyNumberOfThreads) {
  const Task task = wave_task();
  const ScratchFolder folder;
  for (const Method& method : {Method(Hmc{.leapfrogs = 2}), Method(Nuts{.depth = 2})}) {
    for (const Index chains : {1, 3}) {
      for (const int threads : {1, 3}) {
        fit(task.model, task.data, method, {.steps = 40, .chains = chains, .threads = threads})
            .save(folder / std::to_string(threads));
      }
      EXPECT_TRUE(folder.read("1") == folder.read("3")) << method.name() << chains;
    }
  }
}

TEST(HamiltonianFit, RefusesABatchOfSomeRows) {
  const Task task = wave_task();
  const auto fit_batch = [&](Index batch) {
    return fit(task.model, task.data, Nuts{.depth = 1}, {.steps = 2, .batch = batch});
  };
  EXPECT_THAT([&] { fit_batch(199); },
              fails_with("nuts: batch is 199, but each step needs all 200 rows"));
  const FitRecord record = PosteriorContents::of(fit_batch(500)).record;
  EXPECT_EQ(record.batch, 200);
  EXPECT_FALSE(record.options.contains("rate"));
}

TEST(HamiltonianFit, HasADenseMassOnlyOnASmallModelWithoutLayers) {
  const auto mass_of = [](Index size, const std::string& name, const std::string& asked = "auto") {
    Model model;
    model.random(name, Normal(0, 1), {size});
    const Posterior posterior = fit(model, {}, Nuts{.depth = 1, .mass = asked}, {.steps = 2});
    return PosteriorContents::of(posterior).record.choices.at("mass");
  };
  EXPECT_EQ(mass_of(100, "x"), "dense");
  EXPECT_EQ(mass_of(101, "x"), "diagonal");
  EXPECT_EQ(mass_of(3, "layer.weight"), "diagonal");
  EXPECT_EQ(mass_of(101, "x", "dense"), "dense");
  EXPECT_THAT([&] { mass_of(1'001, "x", "dense"); }, fails_with("at most 1000 parameters"));
}

// Held at 40 until the end of warm-up, it would still be far out at the first draw.
TEST(HamiltonianFit, FreesAHeldSiteFromTheStart) {
  Model model;
  model.random("held", Normal(0, 1), {}, {.mean = 40, .spread = 0, .held_in_warmup = true});
  const Tensor draws =
      fit(model, {}, Nuts{.depth = 1}, {.steps = 201, .warmup = 200}).sample("held");
  EXPECT_THAT(numbers_of(draws), testing::Each(testing::DoubleNear(0, 4)));
}

TEST(HamiltonianFit, SaysWhenItCannotStart) {
  Model model;
  const Value x = model.random("x", Normal(0, 1), {}, {.mean = -1, .spread = 0});
  model.random("y", Normal(sqrt(-1 - square(x)), 1));
  EXPECT_THAT([&] { fit(model, {}, Hmc{}); }, fails_with("where its sites start"));
}

TEST(HamiltonianFit, CanBeCancelledWithinAStep) {
  const Task task = wave_task();
  Index step = -1;
  const FitOptions options{.chains = 2, .threads = 2, .progress = [&](const Progress& progress) {
                             step = progress.step;
                             return false;
                           }};
  EXPECT_THROW(fit(task.model, task.data, Hmc{.leapfrogs = 1'000'000}, options), Cancelled);
  EXPECT_LT(step, 10);
}

}  // namespace
}  // namespace dubito
