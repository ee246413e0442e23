// A fit over several ranks gives the bytes of one process's. Here the ranks are threads.

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "dubito/ops.h"
#include "inference/chains/driver.h"
#include "inference/checkpoints/checkpoint.h"
#include "inference/methods/methods.h"
#include "inference/problems.h"
#include "support/errors.h"
#include "support/fake_job.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

std::vector<std::byte> fit_on(int ranks, const Task& task, const Method& method,
                              const FitOptions& options) {
  if (ranks == 1) return fit(task.model, task.data, method, options).to_bytes();
  const Plan plan(task.model, task.data, method, options);
  return FakeJob(ranks).run([&](Lead& lead) { return drive(plan, &lead).to_bytes(); },
                            [&](Follower& follower, int /*rank*/) { assist(plan, follower); });
}

TEST(SlowRanks, GiveTheSameBytesForEveryMethod) {
  for (const MethodSpec& spec : method_specs()) {
    const Task task = wave_task_for(spec, 60);
    SCOPED_TRACE(spec.name);
    const Method method{std::string(spec.name)};
    const bool full_batch = spec.traits.uses_all_rows;
    FitOptions options{.steps = full_batch ? 30 : 200, .keep = 8, .threads = 1};
    options.chains = spec.name == "laplace" ? 1 : 3;
    if (!full_batch) options.batch = 16;
    const std::vector whole = fit_on(1, task, method, options);
    for (const int ranks : {2, 4}) EXPECT_TRUE(fit_on(ranks, task, method, options) == whole);
  }
}

TEST(RankedFit, CountsEveryRanksStepsThoughMembersStopEarly) {
  const Task task = wave_task(30);
  const Ensemble method{.learning_rate = 0.03, .validation = 0.3};
  Progress last;
  FitOptions options{.steps = 600, .warmup = 0, .chains = 7, .precision = Precision::float64};
  options.threads = 1;
  const std::vector whole = fit_on(1, task, method, options);
  options.threads = 2;
  options.progress = [&](const Progress& progress) { return (last = progress, true); };
  EXPECT_TRUE(fit_on(3, task, method, options) == whole);
  EXPECT_EQ(last.step, 7 * 600);
}

TEST(RankedFit, LowersTheRateOnEveryRankAfterADivergence) {
  // A random walk that meets a wall, but later than the pilots look.
  Task task;
  const Value walk = task.model.random("walk", Normal(0, 1e6), {50}, {.spread = 0});
  task.model.random("wall", Normal(log(20 - walk), 1e6), {50}, {.spread = 0});
  Index step = 0;
  Index restarts = 0;
  FitOptions options{.steps = 6'000, .keep = 10, .chains = 3, .threads = 1};
  options.progress = [&](const Progress& progress) {
    restarts += progress.step < std::exchange(step, progress.step) ? 1 : 0;
    return true;
  };
  const std::vector whole = fit_on(1, task, Recast{}, options);
  ASSERT_GT(restarts, 0);
  EXPECT_TRUE(fit_on(3, task, Recast{}, options) == whole);
  EXPECT_THAT([&] { fit_on(3, task, Recast{.rate = 10}, options); },
              fails_with<InferenceError>("diverged"));
}

TEST(RankedFit, ResumesOnAnyNumberOfRanks) {
  const Task task = wave_task(30);
  const ScratchFolder scratch;
  FitOptions options{.steps = 300, .keep = 20, .batch = 8, .chains = 5, .threads = 1};
  const std::vector whole = fit_on(1, task, Sghmc{.rate = 1e-5}, options);
  options.checkpoints = {.folder = scratch / "checkpoints", .resume = true};
  Index limit = 100;
  options.progress = [&](const Progress& progress) { return progress.step < limit; };
  // The first break leaves two chains half-way, of which another rank takes up one.
  options.threads = 2;
  EXPECT_THROW(fit_on(1, task, Sghmc{.rate = 1e-5}, options), Cancelled);
  limit = 400;
  options.threads = 1;
  EXPECT_THROW(fit_on(2, task, Sghmc{.rate = 1e-5}, options), Cancelled);
  EXPECT_GE(read_checkpoint(scratch / "checkpoints/fit-1.state").steps_done(), limit);
  options.progress = {};
  EXPECT_TRUE(fit_on(4, task, Sghmc{.rate = 1e-5}, options) == whole);
}

TEST(RankedFit, HasEveryRanksChainsInTheTimersCheckpoint) {
  const Task task = wave_task(30);
  const ScratchFolder scratch;
  const std::filesystem::path state = scratch / "checkpoints/fit-1.state";
  FitOptions options{.steps = 1'000'000, .keep = 2, .batch = 8, .chains = 3, .threads = 1};
  options.checkpoints = {.folder = state.parent_path(), .seconds = 0.01};
  bool seen = false;
  options.progress = [&](const Progress& /*progress*/) {
    if (!std::filesystem::exists(state)) return true;
    seen = true;
    for (const ChainRecord& chain : read_checkpoint(state).chains) {
      seen = seen && chain.steps > 0 && chain.ended == 0;
    }
    return !seen;
  };
  EXPECT_THROW(fit_on(3, task, Sghmc{.rate = 1e-5}, options), Cancelled);
  EXPECT_TRUE(seen);
}

}  // namespace
}  // namespace dubito
