#include <gmock/gmock.h>
#include <sys/wait.h>

#include <cstdlib>

#include "cli/method_help.h"
#include "dubito/fit.h"
#include "inference/methods/methods.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

struct Outputs {
  int status;
  std::string out;
  std::string err;
};

class Program : public ::testing::Test {
 protected:
  Program() { folder_.write("houses.csv", houses_csv(300, 1)); }

  /// Runs a shell script in the scratch folder, with $dubito naming the program.
  Outputs shell(const std::string& script) {
    const int status = std::system(fmt::format("cd '{}'; dubito='{}'; ( {} ) >out 2>err </dev/null",
                                               folder_.path().string(), DUBITO_PROGRAM, script)
                                       .c_str());
    return {WEXITSTATUS(status), folder_.read("out"), folder_.read("err")};
  }

  Outputs dubito(const std::string& arguments) {
    return shell(fmt::format("\"$dubito\" {}", arguments));
  }

  Outputs fit(const std::string& flags = "") {
    return dubito(fmt::format("fit houses.csv --target price -o m.dubito --steps 60 {}", flags));
  }

  std::vector<std::string> files() {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_.path())) {
      names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  void expect_refusals(const std::vector<std::pair<std::string, std::string>>& cases) {
    for (const auto& [arguments, message] : cases) {
      const Outputs outputs = dubito(arguments);
      EXPECT_EQ(outputs.status, 2) << arguments;
      EXPECT_THAT(outputs.err, HasSubstr(message)) << arguments;
    }
  }

  ScratchFolder folder_;
};

TEST_F(Program, FinishesAFitWhoseProgressNobodyReads) {
  // The reader of the pipe has gone before the program starts.
  shell(
      "mkfifo pipe; true <pipe & exec 2>pipe; wait; "
      "\"$dubito\" fit houses.csv --target price -o m.dubito --steps 60");
  EXPECT_EQ(dubito("info m.dubito").status, 0);
}

TEST_F(Program, PrintsIntoNeitherAnInputNorAnotherOutput) {
  ASSERT_EQ(fit().status, 0);
  expect_refusals({
      {"predict m.dubito houses.csv >> houses.csv", "standard output would destroy houses.csv"},
      {"info m.dubito >> m.dubito", "standard output would destroy m.dubito"},
      {"evaluate m.dubito houses.csv --report r > r", "standard output and --report name the same"},
      {"evaluate m.dubito - --ood -", "DATA and --ood cannot both be standard input"},
      {"evaluate m.dubito houses.csv --report -", "--report needs a file's name"},
      {"fit houses.csv --target price -o /dev/stdout", "standard output and -o name the same"},
  });
  shell(
      "\"$dubito\" fit houses.csv --target price --steps 60 --quiet -o /dev/stdout | cat > piped");
  EXPECT_TRUE(folder_.read("piped") == folder_.read("m.dubito"));
}

TEST_F(Program, FitsPredictsEvaluatesAndDescribes) {
  const Outputs fitted = fit();
  ASSERT_EQ(fitted.status, 0) << fitted.err;
  EXPECT_THAT(fitted.out, HasSubstr("regression of \"price\""));
  EXPECT_THAT(fitted.err, HasSubstr("100%"));

  folder_.write("new.csv", houses_csv(4, 1));
  folder_.write("new.csv.gz", gzipped(houses_csv(4, 1)));
  const std::string predictions = dubito("predict m.dubito new.csv").out;
  EXPECT_THAT(predictions, StartsWith("mean,std,"));
  EXPECT_EQ(shell("cat new.csv.gz | \"$dubito\" predict m.dubito -").out, predictions);
  EXPECT_THAT(dubito("predict m.dubito new.csv -o p.csv").out, IsEmpty());
  EXPECT_EQ(folder_.read("p.csv"), predictions);

  EXPECT_THAT(dubito("evaluate m.dubito new.csv --level 0.8").out, HasSubstr("80% interval"));
  EXPECT_THAT(dubito("evaluate m.dubito new.csv --json").out, StartsWith("{\"rows\":4,"));
  EXPECT_THAT(dubito("info m.dubito --threads 1 --quiet").out, HasSubstr("boosted:50,50"));
}

TEST_F(Program, QuietIsSilentAndFlagsReachTheFit) {
  const Outputs fitted =
      fit("--quiet --method sghmc --rate 1e-4 --momentum 0.5 --warmup 20 --keep 3 --batch 10 "
          "--chains 2 --seed 010 --net mlp:3 --missing -200 --missing none");
  // So short a fit learns nothing, and warnings are never dropped.
  EXPECT_THAT(fitted.out + fitted.err, ::testing::MatchesRegex("(warning: [^\n]*\n)+"));
  const std::string info = dubito("info m.dubito").out;
  EXPECT_THAT(info, HasSubstr("sghmc, momentum 0.5, rate 0.0001"));
  EXPECT_THAT(info, HasSubstr("2 chains of 60 steps (20 of warm-up), batch 10, seed 10"));
  EXPECT_THAT(info, HasSubstr("6 draws"));
}

TEST_F(Program, TheFlagsOfTablesReachTheReader) {
  folder_.write("t.txt",
                "11:1.500:01/02/2024:a:7:1\n12:2.500:02/03/2024:A:8:2\n13:750:03/04/2024:a:9:4\n");
  const std::string dialect = " --separator : --header 0 --decimal comma --dates mdy --threads 1";
  const std::string said = dubito(
                               "fit t.txt --target 6 -o m.dubito --steps 24 --keep 4 --drop 5 "
                               "--as-number 1 --as-category 4 --match-case" +
                               dialect)
                               .out;
  for (const char* line :
       {"number, 11 to 13", "number, 750 to 2500", "date, 2024-01-02 to 2024-03-04",
        R"(category, "A", "a")", "left out: dropped"}) {
    EXPECT_THAT(said, HasSubstr(line));
  }
  EXPECT_THAT(dubito("predict m.dubito - --copy 5" + dialect + " < t.txt").out,
              ::testing::ContainsRegex("^column5,mean,.*\n7,.*\n8,.*\n9,"));
}

TEST_F(Program, HelpHasExamplesAndEveryMethod) {
  for (const char* command : {"", "fit", "predict", "evaluate", "info"}) {
    const Outputs help = dubito(fmt::format("{} --help", command));
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr(fmt::format("Examples:\n  dubito {}", command)));
  }
  const std::string help = dubito("fit --help").out;
  for (const MethodSpec& method : method_specs()) EXPECT_THAT(help, HasSubstr(method.summary));
  EXPECT_EQ(dubito("--version").out, "dubito " DUBITO_VERSION "\n");
}

TEST_F(Program, TheReferencePageMatchesTheHelp) {
  const auto root = std::filesystem::path(__FILE__).parent_path().parent_path().parent_path();
  std::ostringstream page;
  page << std::ifstream(root / "docs" / "methods.md").rdbuf();
  EXPECT_THAT(page.str(), HasSubstr("```\n" + describe_methods() + "```\n"))
      << "Copy the methods from dubito fit --help into docs/methods.md.";
}

TEST_F(Program, OnlyNoiseCanBeTurnedOff) {
  const std::string command = "evaluate m.dubito houses.csv --json";
  ASSERT_EQ(fit("--method dropout").status, 0);
  const Outputs plain = dubito(command + " --deterministic");
  EXPECT_EQ(plain.status, 0);
  EXPECT_NE(plain.out, dubito(command).out);
  ASSERT_EQ(fit("--method laplace --keep 3").status, 0);
  EXPECT_THAT(dubito("info m.dubito").out, HasSubstr("4 draws"));
  EXPECT_THAT(dubito(command + " --deterministic").err, HasSubstr("was fitted by laplace"));
}

TEST_F(Program, TheModelIsTheSameOnAnyNumberOfThreads) {
  for (const char* flags : {"--batch 300", "--chains 3"}) {
    ASSERT_EQ(fit(fmt::format("{} --threads 1", flags)).status, 0);
    const std::string expected = folder_.read("m.dubito");
    for (const int threads : {2, 5}) {
      ASSERT_EQ(fit(fmt::format("{} --threads {}", flags, threads)).status, 0);
      EXPECT_TRUE(folder_.read("m.dubito") == expected) << flags << " on " << threads;
    }
  }
}

TEST_F(Program, AnswersAreTheSameOnAnyNumberOfThreads) {
  ASSERT_EQ(fit("--keep 5").status, 0);
  for (const std::string query : {"predict", "evaluate --json"}) {
    const Outputs alone = dubito(query + " m.dubito houses.csv --threads 1");
    ASSERT_EQ(alone.status, 0);
    EXPECT_TRUE(dubito(query + " m.dubito houses.csv --threads 5").out == alone.out) << query;
  }
}

TEST_F(Program, DivergenceExits3AndLeavesTheEarlierModel) {
  folder_.write("m.dubito", "earlier");
  const Outputs outputs = fit("--method sgld --rate 1e6");
  EXPECT_EQ(outputs.status, 3);
  EXPECT_THAT(outputs.err, HasSubstr("Try a rate below"));
  EXPECT_EQ(folder_.read("m.dubito"), "earlier");
  EXPECT_THAT(files(), ::testing::ElementsAre("err", "houses.csv", "m.dubito", "out"));
}

TEST_F(Program, ASignalExits130AndLeavesTheEarlierModel) {
  folder_.write("m.dubito", "earlier");
  for (const char* signal : {"INT", "TERM"}) {
    // Its first output shows that the program is past installing its handlers.
    const Outputs outputs = shell(
        fmt::format("\"$dubito\" fit houses.csv --target price -o m.dubito --steps 1e7 & "
                    "while [ ! -s out ] && [ ! -s err ]; do sleep 0.01; done; kill -{} $!; wait $!",
                    signal));
    EXPECT_EQ(outputs.status, 130);
    EXPECT_THAT(outputs.err, HasSubstr("interrupted"));
    EXPECT_EQ(folder_.read("m.dubito"), "earlier");
  }
}

TEST_F(Program, ResumesAfterAKillToTheSameBytes) {
  const std::string start = "\"$dubito\" fit houses.csv --target price --net mlp:4 --steps 3000";
  const Outputs outputs = shell(
      fmt::format("{0} -o whole; {0} -o m --checkpoint-every 0 & "
                  "while [ ! -e m.checkpoint/fit-1.state ] && kill -0 $!; do sleep 0.01; done; "
                  "kill -KILL $! || exit; wait $!; {0} -o m --resume --threads 2 && cmp m whole",
                  start));
  EXPECT_EQ(outputs.status, 0) << outputs.err;
  EXPECT_THAT(files(), ::testing::ElementsAre("err", "houses.csv", "m", "out", "whole"));
}

TEST_F(Program, BadUsageExits2AndNamesTheCause) {
  const std::string start = "fit houses.csv --target price -o m.dubito ";
  expect_refusals({
      {"", "name a command"},
      {"predcit", "Did you mean \"predict\"?"},
      {"fit", "DATA is required"},
      {"fit houses.csv --target price", "with -o"},
      {"fit houses.csv -o m.dubito", "with --target"},
      {"--quiet info m.dubito", "--quiet must come after info"},
      {start + "--stesp 5", "Did you mean \"--steps\"?"},
      {start + "more.csv", "does not take \"more.csv\""},
      {start + "--steps many", "--steps is \"many\", but must be a whole number"},
      {start + "--steps", "--steps needs exactly one value"},
      {start + "--seed 1 --seed 2", "--seed needs exactly one value"},
      {start + "--steps 0", "steps is 0"},
      {start + "--seed -1", "--seed is \"-1\""},
      {start + "--threads 99999", "threads is 99999"},
      {start + "--task regresion", "Did you mean \"regression\"?"},
      {start + "--method sgdl", "Did you mean \"sgld\"?"},
      {start + "--method map --momentum 0.5", "has no option \"momentum\""},
      {start + "--rate nan", "must be a number"},
      {start + "--net lenet5", "lenet5 needs images"},
      {start + "--holdout 10", "between 0 and 1"},
      {start + "--holdout 0.001", "sets aside 0 of 300 rows"},
      {start + "--part test", "--part is for folders"},
      {"fit houses.csv --target place --likelihood normal -o m.dubito", "is for regression"},
  });
  EXPECT_FALSE(exists(folder_ / "m.dubito"));
}

TEST_F(Program, BadDataExits2AndNamesTheCause) {
  folder_.write("odd.csv", houses_csv(9, 1) + "1OO,town,5\n");
  folder_.write("commas.csv", "x;y\n1,500;1\n2,500;2\n3,500;3\n");
  folder_.write("colons.txt", "x:y\n1:2\n");
  expect_refusals({
      {"fit absent.csv --target y -o m.dubito", "cannot read absent.csv"},
      {"fit - --target y -o m.dubito", "standard input is empty"},
      {"fit odd.csv --target price -o m.dubito", "odd.csv line 11, column \"area\": \"1OO\""},
      {"fit commas.csv --target y -o m.dubito", "--decimal comma"},
      {"fit colons.txt --target y -o m.dubito", "has only one column"},
      {"fit colons.txt --target y -o m.dubito --separator colon", "or one sign such as |"},
      {"fit . -o m.dubito", "holds no PNG or JPEG files, IDX files"},
      {"fit . --target y -o m.dubito", "--target is for tables"},
      {"fit houses.csv --target price -o ./houses.csv", "is also an input"},
      {"fit - --target price -o houses.csv < houses.csv", "is also an input"},
      {"fit houses.csv --target price -o absent/m.dubito --steps 1e7", "absent"},
  });
}

TEST_F(Program, BadQueriesExit2AndLeaveTheEarlierOutput) {
  ASSERT_EQ(fit().status, 0);
  folder_.write("p.csv", "earlier");
  folder_.write("narrow.csv", "area\n1\n");
  folder_.write("new.csv", "area,place\n100,town\n");
  folder_.write("blank.csv", "area,place,price\n100,town,\n");
  expect_refusals({
      {"predict m.dubito narrow.csv -o p.csv", "lacks 1 column that the model needs: \"place\""},
      {"predict m.dubito new.csv -o m.dubito", "is also an input"},
      {"predict m.dubito new.csv --level 90", "--level is 90"},
      {"predict m.dubito new.csv --draws 0", "draws is 0"},
      {"predict m.dubito new.csv > /dev/full", "cannot write to standard output: No space left"},
      {"predict m.dubito .", "fitted on a table"},
      {"predict houses.csv m.dubito", "houses.csv"},
      {"evaluate m.dubito new.csv", "no column \"price\", the target"},
      {"evaluate m.dubito blank.csv", "nothing to score"},
      {"info absent.dubito", "absent.dubito"},
  });
  EXPECT_EQ(folder_.read("p.csv"), "earlier");
}

}  // namespace
}  // namespace dubito
