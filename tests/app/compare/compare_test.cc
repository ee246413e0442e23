#include <gmock/gmock.h>

#include <numeric>
#include <set>

#include "app/compare/folder.h"
#include "app/datasets/test_splits.h"
#include "dubito/ops.h"
#include "inference/methods/left_out.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Compare : public Commands {
 protected:
  CompareCommand comparison(std::vector<std::string> methods, const std::string& name = "out") {
    CompareCommand command{.fit = table_fit(houses_csv(40, 1), "price", 36),
                           .methods = std::move(methods),
                           .folds = 2,
                           .draws = 4};
    command.fit.output = folder_ / name;
    command.fit.network = "mlp:4";
    return command;
  }

  std::vector<std::string> column(const std::string& name, const std::string& results = "out") {
    const Table table = read_table(folder_ / results / "results.csv");
    std::vector<std::string> cells;
    for (Index row = 0; row < table.rows(); ++row) cells.emplace_back((*table.find(name))[row]);
    return cells;
  }
};

using SlowCompare = Compare;

TEST_F(SlowCompare, IncludesThePlainBaselinesUnlessTold) {
  output_of(comparison({}));
  const std::vector<std::string> methods = column("method");
  EXPECT_THAT(std::set(methods.begin(), methods.end()),
              ::testing::IsSupersetOf({"recast-adaptive", "plain", "plain-scaled"}));
  EXPECT_THAT(folder_.read("out/results.csv"),
              ::testing::StartsWith("method,repeat,split,shift,severity,seconds,rows,rmse,nll,"));
  EXPECT_THAT(folder_.read("out/figures/coverage.svg"), HasSubstr("plain-scaled"));
}

TEST_F(Compare, ScoresAGivenSplitAsFitAndEvaluateDo) {
  CompareCommand command = comparison({"sgld"});
  command.folds.reset();
  command.splits = folder_.write("splits.txt", "30 31 32, 33,34;35\t36 37 38 39\r\n\r\n");
  command.repeats = 2;
  output_of(command);

  FitCommand fit = table_fit(houses_csv(30, 1), "price", 36);
  fit.network = "mlp:4";
  fit.method = "sgld";
  fit.options.seed = 1;
  output_of(fit);
  EXPECT_EQ(folder_.read("out/models/sgld-repeat1-split0.dubito"), folder_.read("m.dubito"));
  Query rest = query("area,place,price\n" + houses_csv(40, 1).substr(houses_csv(30, 1).size()));
  rest.draws.draws = 4;
  EXPECT_EQ(std::stod(column("nll")[1]), evaluate(rest)["nll"]);
}

TEST_F(Compare, GoesOnFromWhereItStoppedOnAnyThreads) {
  output_of(comparison({"map", "dropout", "plain-dropout"}, "whole"));
  CompareCommand command = comparison({"map", "dropout", "plain-dropout"});
  std::ostringstream log;
  const auto halfway = [&] { return log.str().find("[3/6]") != std::string::npos; };
  EXPECT_THROW(run(command, {.out = log, .err = log, .interrupted = halfway}), Cancelled);
  folder_.write("out/state/dropout-repeat0-split0.trial.cbor", "cut short");
  const auto fitted =
      std::filesystem::last_write_time(folder_ / "out/models/dropout-repeat0-split0.dubito");

  command.fit.options.threads = 2;
  output_of(command);
  EXPECT_THAT(warnings_, HasSubstr("Going on from 2 of 6 trials"));
  EXPECT_EQ(column("nll"), column("nll", "whole"));
  EXPECT_NE(column("nll")[2], column("nll")[4]);

  command.stress.shifts = {Shift::noise};
  output_of(command);
  EXPECT_EQ(column("shift").size(), 6 * 14);
  EXPECT_EQ(std::filesystem::last_write_time(folder_ / "out/models/dropout-repeat0-split0.dubito"),
            fitted);
}

TEST_F(Compare, NeverMixesFitsOrOverwritesOtherFiles) {
  output_of(comparison({"map"}));
  std::filesystem::remove_all(folder_ / "out/models");
  const auto refuses = [&](const auto& change, const std::string& message) {
    CompareCommand command = comparison({"map"});
    change(command);
    EXPECT_THAT([&] { output_of(command); }, fails_with(message));
  };
  refuses([](auto& command) { command.fit.options.steps = 50; }, "differ from these in --steps");
  refuses([](auto& command) { command.folds = 3; }, "in their splits");
  refuses([](auto& command) { command.fit.method_options["learning-rate"] = 1; },
          "--learning-rate");
  refuses([&](auto&) { folder_.write("train.csv", houses_csv(40, 2)); }, "in their data");
  refuses([](auto& command) { command.fit.method_options["depth"] = 3; }, "the option --depth");
  refuses([](auto& command) { command.methods = {"dropuot"}; }, "Did you mean \"dropout\"");
  refuses([](auto& command) { command.test = "x.csv"; }, "only one of");
  folder_.write("results.csv", "mine");
  refuses([&](auto& command) { command.fit.output = folder_.path(); }, "would be overwritten");
  const CompareFolder busy(folder_ / "busy", {});
  refuses([&](auto& command) { command.fit.output = folder_ / "busy"; }, "is running in");
}

TEST_F(Compare, AFailedMethodLeavesTheOthersResults) {
  CompareCommand command = comparison({"sgld", "map"});
  command.fit.method_options["rate"] = 1e4;
  EXPECT_THAT([&] { output_of(command); }, fails_with<InferenceError>("2 trials failed"));
  EXPECT_THAT(column("method"), ElementsAre("map", "map"));
  EXPECT_THAT(folder_.read("out/report.html"), HasSubstr("diverged"));
  command.fit.method_options["rate"] = 1e-3;
  output_of(command);
  EXPECT_EQ(column("method").size(), 4);

  command = comparison({"sgld"}, "misused");
  command.fit.options.warmup = 100;
  EXPECT_THAT([&] { output_of(command); }, fails_with("warmup"));
}

TEST_F(Compare, WarnsOfTestRowsThatWereFittedAndOfEndlessIntervals) {
  CompareCommand command = comparison({"plain-scaled"});
  command.folds.reset();
  command.test = folder_.write("copy.csv", houses_csv(41, 1));
  EXPECT_THAT(output_of(command), HasSubstr("every interval is infinite"));
  EXPECT_THAT(warnings_, HasSubstr("40 of the 41 test rows are also training rows"));
}

TEST_F(Compare, JudgesTinyFoldsByAllTheirRows) {
  CompareCommand command = comparison({"map"});
  command.fit = table_fit(species_csv(24, 1), "species", 60);
  command.fit.output = folder_ / "out";
  command.fit.network = "mlp:4";
  command.fit.method_options["learning-rate"] = 0.1;
  command.folds = 24;
  EXPECT_THAT(output_of(command), HasSubstr("against 33.3% for the commonest class"));
}

TEST_F(Compare, ThePlainNetworkIsScaledOnRowsThatItDidNotLearn) {
  // Each row has a mean of its own, which stays at the prior's unless the row is fitted.
  Model model;
  const Value row = model.input("row");
  const Value means = model.random("means", Normal(0, 1), {20}, {.spread = 0});
  model.random("y", Normal(gather(means, row), 1));
  std::vector<double> rows(20);
  std::iota(rows.begin(), rows.end(), 0);
  const Posterior posterior =
      fit(model, {{"row", Tensor({20}, rows)}, {"y", Tensor({20}, std::vector(20, 1.0))}},
          Map{.validation = 0.25}, {.steps = 20, .seed = 7});
  std::vector<Index> unlearnt;
  const Tensor learnt = posterior.sample("means");
  for (Index i = 0; i < 20; ++i) {
    if (learnt[i] == 0) unlearnt.push_back(i);
  }
  EXPECT_EQ(unlearnt.size(), 5);
  EXPECT_THAT(left_out_rows(PosteriorContents::of(posterior).record, {}),
              ::testing::UnorderedElementsAreArray(unlearnt));
}

TEST_F(Compare, FoldsTestEachRowOnceAndShareOutARareClass) {
  const Dataset dataset{.all_rows = 7, .rows = {0, 1, 2, 4, 5, 6}};
  std::multiset<Index> tested;
  for (const auto& [training, held_out] :
       random_folds(dataset, 2, std::vector<double>{1, 0, 0, 0, 0, 1}, Key())) {
    tested.insert(held_out.begin(), held_out.end());
    EXPECT_EQ(std::ranges::count(held_out, 0) + std::ranges::count(held_out, 6), 1);
    for (const Index row : training) EXPECT_THAT(held_out, Not(::testing::Contains(row)));
  }
  EXPECT_THAT(tested, ::testing::ElementsAreArray(dataset.rows));

  const auto reading = [&](const std::string& text) {
    return [&, text] { read_splits(folder_.write("s.csv", text), dataset); };
  };
  EXPECT_THAT(reading("0\n1,7\n"), fails_with("line 2: \"7\" is not a row"));
  EXPECT_THAT(reading("0,1,0\n"), fails_with("names row 0 twice"));
  EXPECT_THAT(reading("3\n"), fails_with("and 0 to test on"));
  EXPECT_THAT(reading("0\n1\n"), fails_with("one row on each line"));
  EXPECT_THAT(reading(",0,1\n0,4,5\n"), fails_with("as pandas writes"));
  EXPECT_THAT(reading("\n"), fails_with("lists no splits"));
}

}  // namespace
}  // namespace dubito
