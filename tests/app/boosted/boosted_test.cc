#include <gtest/gtest.h>

#include "app/boosted/splines.h"
#include "posterior/contents.h"
#include "support/errors.h"
#include "support/made_tables.h"

namespace dubito {
namespace {

/// A saw of 12 teeth along one number, in noise of 0.2.
void saw_row(MadeRow& row) {
  const double x = row.set("x", 12 * row.uniform("x"));
  row.cells["shop"] = row.uniform("shop") < 0.5 ? "north" : "south";
  row.set("y", 2 * (x - std::floor(x)) + 0.5 * row.input("z") + 0.2 * row.normal("noise"));
}

using Boosted = MadeTables;
using SlowBoosted = Boosted;

TEST_F(SlowBoosted, FollowsATargetThatChangesSharply) {
  FitCommand fit = default_fit(4'000, saw_row);
  output_of(fit);
  const Json scores = evaluate(new_rows(saw_row));
  EXPECT_LT(scores["rmse"], 0.32);
  EXPECT_NEAR(scores["coverage"], 0.9, 0.035);
  fit.network = "gated:50,50";
  output_of(fit);
  EXPECT_GT(evaluate(new_rows(saw_row))["rmse"], 0.4);
}

TEST_F(SlowBoosted, LearnsClassesThatThresholdsDecide) {
  const MakeRow make = [](MadeRow& row) {
    const double a = row.input("a");
    const double b = row.input("b");
    row.cells["y"] = fmt::format("c{}", a > 0.4   ? (b > -0.7 ? 0 : 1)
                                        : a < -1  ? 2
                                        : b > 0.9 ? 3
                                                  : 4);
  };
  output_of(default_fit(3'000, make));
  EXPECT_LT(evaluate(new_rows(make))["nll"], 0.04);
}

// Each day has a shock of its own, which fine knots learn. A later day has another.
TEST_F(SlowBoosted, TheLastValuesQuirkDoesNotGoOn) {
  const auto days_from = [](Index first, Index count) -> MakeRow {
    return [=](MadeRow& row) {
      const Index day = first + row.number % count;
      const double fraction = row.uniform("hour");
      row.set("day", static_cast<double>(day) + fraction);
      const double shock = sample_normal(Key(day).with(first == 0 ? 0 : row.number));
      row.set("y", row.input("x") + shock + 0.2 * row.normal("noise"));
    };
  };
  output_of(default_fit(5'000, days_from(0, 50)));
  EXPECT_GT(evaluate(new_rows(days_from(51, 3)))["coverage"], 0.75);
}

TEST_F(SlowBoosted, TargetsThatShareTheirNoiseHaveAJointRegion) {
  const MakeRow make = [](MadeRow& row) {
    const double x = row.input("x");
    const double shared = row.normal("shared");
    row.input("idle");
    row.set("y", 2 * x + std::sin(2 * row.input("z")) + 0.5 * shared);
    row.set("v", -x + 0.5 * (0.8 * shared + 0.6 * row.normal("own")));
  };
  FitCommand fit = default_fit(3'000, make);
  fit.targets = {"y", "v"};
  output_of(fit);
  const Query rows = new_rows(make);
  const Json scores = evaluate(rows);
  EXPECT_NEAR(scores["joint_coverage"], 0.9, 0.03);
  // The truth has 2 log(0.5 sqrt(2 pi e)) + log(1 - 0.8^2) / 2, and independent noise 0.51 more.
  EXPECT_NEAR(scores["nll"], 0.94, 0.1);
  const Table table = predict(rows);
  EXPECT_NEAR(average(table, "correlation_y_v"), 0.8, 0.08);
  EXPECT_LT(average(table, "joint_lower_v"), average(table, "lower_v"));
}

TEST_F(SlowBoosted, AFitFromAnEarlierModelKeepsWhatThatLearnt) {
  output_of(default_fit(3'000, saw_row));
  const std::filesystem::path earlier = folder_ / "earlier.dubito";
  std::filesystem::rename(model_, earlier);
  // The new rows bring a level that sorts first, and a column.
  const MakeRow later = [](MadeRow& row) {
    saw_row(row);
    row.input("added");
    if (row.number >= 3'000) row.cells["shop"] = "east";
  };
  FitCommand fit = default_fit(3'600, later);
  fit.options.steps = 120;
  output_of(fit);
  const double afresh = evaluate(new_rows(later))["crps"];
  fit.from = earlier;
  fit.targets.clear();
  output_of(fit);
  EXPECT_LT(evaluate(new_rows(later))["crps"], 0.75 * afresh);
  fit.options.steps.reset();
  output_of(fit);
  EXPECT_EQ(info()["steps"], 6'000);
  EXPECT_LT(evaluate(new_rows(later))["rmse"], 0.33);
}

TEST_F(SlowBoosted, DropoutDoesNotLearnASmallTableByHeart) {
  const MakeRow make = [](MadeRow& row) {
    for (const char* name : {"a", "b", "c", "d", "e"}) row.input(name);
    row.cells["y"] = row.uniform("y") < (row.input("x") > 0 ? 0.8 : 0.2) ? "hot" : "cold";
  };
  FitCommand fit = default_fit(500, make);
  fit.method = "dropout";
  output_of(fit);
  const double guessing = std::log(2.0);
  EXPECT_LT(evaluate(new_rows(make))["nll"], guessing);
  fit.method_options["validation"] = 0;
  output_of(fit);
  EXPECT_GT(evaluate(new_rows(make))["nll"], guessing);
}

TEST_F(Boosted, AFitFromAnEarlierModelSaysWhatItCannotDo) {
  FitCommand fit = default_fit(80, saw_row);
  fit.options.steps = 60;
  output_of(fit);
  fit.from = std::exchange(fit.output, folder_ / "next.dubito");
  const auto with = [&](auto change) {
    return [&, change] {
      FitCommand changed = fit;
      change(changed);
      output_of(changed);
    };
  };
  EXPECT_THAT(with([](FitCommand& it) { it.holdout = 0.2; }), fails_with("may know the rows"));
  EXPECT_THAT(with([](FitCommand& it) { it.method = "ensemble"; }), fails_with("not for ensemble"));
  EXPECT_THAT(with([](FitCommand& it) { it.network = "mlp:4"; }), fails_with("is boosted:50,50"));
  EXPECT_THAT(with([](FitCommand& it) { it.output = it.from; }), fails_with("--from"));
  EXPECT_THAT(with([](FitCommand& it) { it.targets = {"shop"}, it.task = Task::classification; }),
              fails_with("is for regression"));
  folder_.write("train.csv", made_csv(30, "more", saw_row));
  output_of(fit);
  EXPECT_THAT(warnings_, ::testing::HasSubstr("will know only these 30"));
}

TEST_F(Boosted, EveryKindOfMethodFitsItAndMayMeetAGap) {
  const MakeRow make = [](MadeRow& row) {
    row.cells["y"] = std::sin(6 * row.input("x")) > 0 ? "hot" : "cold";
    row.input("z");
  };
  for (const char* method : {"recast-adaptive", "vi", "dropout", "laplace", "map"}) {
    FitCommand fit = default_fit(700, make);
    fit.method = method;
    fit.network = "boosted:8";
    fit.options = {.steps = 900, .threads = 1};
    output_of(fit);
    const Posterior posterior = Posterior::load(model_);
    EXPECT_FALSE(splines_of(*PosteriorContents::of(posterior).encoding).empty());
    const std::vector hot =
        numbers_of(predict(query("x,z\n-0.26,0\n0.26,0\n0.26,\n,0\n")), "p_hot");
    EXPECT_LT(hot[0], 0.3) << method;
    EXPECT_GT(std::min(hot[1], hot[2]), 0.7) << method;
    if (method != std::string("map")) {
      EXPECT_NEAR(hot[3], 0.5, 0.15) << method;
    }
  }
}

}  // namespace
}  // namespace dubito
