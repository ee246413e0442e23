#include "support/commands.h"
#include "support/errors.h"
#include "support/resource_limit.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class FitCheckpoints : public Commands {
 protected:
  FitCheckpoints() {
    fit_.holdout = 0.2;
    output_of(fit_);
    whole_ = folder_.read("m.dubito");
    folder_.write("m.dubito", "earlier");
  }

  /// Runs the fit, and calls `at_step` with each step that it reports.
  void watch(const std::function<void(Index)>& at_step) {
    std::ostringstream out;
    run(fit_, {.out = out,
               .err = log_,
               .show_progress = [&](const Progress& progress) { at_step(progress.step); },
               .interrupted = [&] { return stop_; }});
  }

  void interrupt_at(Index stop) {
    EXPECT_THROW(watch([&](Index step) { stop_ = step >= stop; }), Cancelled);
    stop_ = false;
  }

  void expect_to_resume(const std::string& progress) {
    EXPECT_EQ(folder_.read("m.dubito"), "earlier");
    fit_.options.checkpoints.resume = true;
    output_of(fit_);
    EXPECT_THAT(warnings_, HasSubstr(".checkpoint, " + progress));
    EXPECT_TRUE(folder_.read("m.dubito") == whole_);
    EXPECT_EQ(std::distance(fs::directory_iterator(folder_.path()), {}), 2);
  }

  FitCommand fit_ = table_fit(houses_csv(100, 1), "price");
  std::string whole_;
  std::ostringstream log_;
  bool stop_ = false;
};

TEST_F(FitCheckpoints, AreWrittenUnaskedAndGoneOnceTheModelIsSaved) {
  interrupt_at(60);
  EXPECT_THAT(log_.str(), HasSubstr("repeat the command with --resume"));
  expect_to_resume("50% done");
}

TEST_F(FitCheckpoints, AreRefusedForAnotherTableOrSplit) {
  interrupt_at(60);
  FitCommand changed = fit_;
  changed.options.checkpoints.resume = true;
  changed.holdout = 0.3;
  EXPECT_THAT([&] { output_of(changed); }, fails_with("the data, or how it is read or split"));
  changed.holdout = fit_.holdout;
  folder_.write("train.csv", houses_csv(100, 2));
  EXPECT_THAT([&] { output_of(changed); }, fails_with("the data"));
  folder_.write("train.csv", houses_csv(100, 1));
  expect_to_resume("50% done");
}

TEST_F(FitCheckpoints, OutlastADiskThatFillsBeforeTheModelIsSaved) {
  interrupt_at(60);
  fit_.options.checkpoints.resume = true;
  const auto until_full = [&] {
    std::optional<ResourceLimit> limit;
    watch([&](Index step) {
      if (step == 120) limit.emplace(RLIMIT_FSIZE, 5'000);
    });
  };
  EXPECT_THAT(until_full, fails_with("m.dubito: File too large. The checkpoint in"));
  expect_to_resume("100% done");
}

TEST_F(FitCheckpoints, NeedAFolderOfTheirOwnIfTheOutputIsNoFile) {
  fit_.output = "/dev/null";
  interrupt_at(60);
  EXPECT_THAT(log_.str(), ::testing::Not(HasSubstr("checkpoint")));
  fit_.options.checkpoints.resume = true;
  EXPECT_THAT([&] { output_of(fit_); }, fails_with("Name one with --checkpoint"));
  fit_.options.checkpoints.folder = folder_ / "own.checkpoint";
  interrupt_at(60);
  fit_.output = model_;
  expect_to_resume("50% done");
}

}  // namespace
}  // namespace dubito
