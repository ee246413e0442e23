#include <gmock/gmock.h>

#include <set>

#include "app/datasets/test_splits.h"
#include "app/fit/fit_request.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* claims =
    "id,x,w,unit,years,open,y\n"
    "6,1,2,a,1,no,1.5\n"
    "5,2,0,a,1,no,2.5\n"
    "4,4,1,,1,yes,3.5\n"
    "3,3,,,1,no,\n"
    "2,7,3,A,1,no,5.5\n"
    "1,5,1,b,1,yes,6.5\n";

class Roles : public Commands {
 protected:
  FitCommand fit_with(const ColumnRoles& roles, const std::string& text = claims) {
    FitCommand fit = table_fit(text, "y");
    fit.roles = roles;
    return fit;
  }
};

TEST_F(Roles, AnnotateTheRowsAndChooseTheInputs) {
  const FitCommand fit = fit_with({"w", "4", "id", "years", "open"});
  const Dataset dataset = read_dataset(fit);
  EXPECT_THAT(dataset.rows, ElementsAre(0, 2, 4, 5));
  EXPECT_THAT(dataset.groups(), ElementsAre(0, 1, 2, 3, 0, 5));
  EXPECT_EQ(dataset.times[4], 2);

  std::ostringstream said;
  const TrainingSet set = dataset.encode({{0, 2, 5}, {4}}, {.out = said, .err = said});
  EXPECT_THAT(set.training.weights, ElementsAre(2, 1, 1));
  EXPECT_THAT(set.training.slice(1, 2).censored, ElementsAre(1, 1));
  EXPECT_THAT(set.held_out.weights, ElementsAre(3));
  std::vector<std::string> inputs;
  inputs.reserve(set.encoding.columns.size());
  for (const ColumnEncoding& column : set.encoding.columns) inputs.push_back(column.name);
  EXPECT_THAT(inputs, ElementsAre("id", "x", "unit", "years"));
  EXPECT_THAT(said.str(), HasSubstr("the rows' weights"));
  EXPECT_THAT(said.str(), HasSubstr("skipped 1 row"));
}

TEST_F(Roles, NameTheCellThatIsWrong) {
  const auto reading = [&](const ColumnRoles& roles, const std::string& cell) {
    return
        [=, this] { read_dataset(fit_with(roles, "x,r,y\n1,1,1.5\n2," + cell + ",2.5\n3,1,4\n")); };
  };
  EXPECT_THAT(reading({.weight = "r"}, "-1"), fails_with("line 3, column \"r\": found -1"));
  EXPECT_THAT(reading({.time = "r"}, ""), fails_with("line 3, column \"r\": the cell is missing"));
  EXPECT_THAT(reading({.exposure = "r"}, "0"), fails_with("above 0"));
  EXPECT_THAT(reading({.censored = "r"}, "2"), fails_with("0 or 1"));
  EXPECT_THAT(reading({.group = "y"}, "1"), fails_with("--group and --target both"));
  EXPECT_THAT([&] { read_dataset(fit_with({.weight = "r"}, "x,r,y\n1,0,1\n2,0,2\n3,0,4\n")); },
              fails_with("every weight"));
  FitCommand classes = fit_with({.exposure = "x"}, "x,y\n1,a\n2,b\n");
  EXPECT_THAT([&] { read_dataset(classes); }, fails_with("line 2, column \"y\""));
  classes.task = Task::classification;
  EXPECT_THAT([&] { read_dataset(classes); }, fails_with("regression of one target"));
  FitCommand fit = fit_with({.censored = "open"});
  EXPECT_THAT([&] { output_of(CompareCommand{fit}); }, fails_with("cannot be scored"));
  fit.holdout = 0.3;
  EXPECT_THAT([&] { checked_method(fit); }, fails_with("cannot be scored"));
}

TEST_F(Roles, WeighTheScoresAsRepeatsDo) {
  output_of(table_fit("x,y\n1,1.5\n2,2.5\n3,4\n4,4.5\n", "y"));
  const double repeated = evaluate(query("x,y\n1,3\n1,3\n5,2\n"))["nll"];
  Query weighted = query("x,w,y\n1,1,3\n9,0,9\n5,0.5,2\n");
  weighted.data.weight = "w";
  EXPECT_NEAR(evaluate(weighted)["nll"].get<double>(), repeated, 1e-5 * std::abs(repeated));
}

Dataset in_threes(Index rows) {
  return {.all_rows = rows, .rows = every_row(rows), .groups = [rows] {
            std::vector<Index> groups = every_row(rows);
            for (Index& group : groups) group /= 3;
            return groups;
          }};
}

void expect_whole_groups(const HoldoutSplit& split) {
  std::set<Index> tested;
  for (const Index row : split.held_out) tested.insert(row / 3);
  for (const Index row : split.training) EXPECT_FALSE(tested.contains(row / 3)) << row;
}

TEST(Splits, KeepGroupsWholeAndShareOutARareClass) {
  const Dataset dataset = in_threes(60);
  const HoldoutSplit holdout = split_for_holdout(dataset, {.holdout = 0.25});
  EXPECT_EQ(holdout.held_out.size(), 15);
  expect_whole_groups(holdout);

  std::vector<double> strata(60);
  std::fill_n(strata.begin(), 12, 1);
  for (const HoldoutSplit& fold : random_folds(dataset, 4, strata, Key())) {
    expect_whole_groups(fold);
    EXPECT_EQ(fold.held_out.size(), 15);
    EXPECT_EQ(std::ranges::count_if(fold.held_out, [](Index row) { return row < 12; }), 3);
  }
  EXPECT_THAT([] { random_folds(in_threes(6), 3, {}, Key()); }, fails_with("only 2 groups"));
  EXPECT_THAT([] { split_for_holdout(in_threes(3), {.holdout = 0.3}); }, fails_with("one group"));
}

TEST(Splits, OnlyLookForwardInTime) {
  Dataset dataset = in_threes(9);
  dataset.times = {9, 8, 7, 7, 5, 4, 3, 2, 1};
  const std::vector<HoldoutSplit> folds = forward_folds(dataset, 2);
  EXPECT_THAT(folds[0].training, ElementsAre(6, 7, 8));
  EXPECT_THAT(folds[0].held_out, ElementsAre(4, 5));
  EXPECT_THAT(folds[1].held_out, ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(split_for_holdout(dataset, {.holdout = 0.2}).held_out, ElementsAre(0, 1));
  EXPECT_THAT(listed_splits({{.tested = {4}}}, dataset)[0].training, ElementsAre(5, 6, 7, 8));

  dataset.has_group_column = true;
  EXPECT_THAT(forward_folds(dataset, 2)[1].training, ElementsAre(6, 7, 8));
  const ListedSplit pair{std::vector<Index>{0, 5}, {4}};
  EXPECT_THAT(listed_splits({pair}, dataset)[0].training, ElementsAre(0, 5));
  EXPECT_THAT([&] { forward_folds(dataset, 8); },
              fails_with("9 different times, but --time has 8"));
}

using FittedRowsOfAModel = Commands;

TEST_F(FittedRowsOfAModel, AreLeftOutOrRefused) {
  output_of(table_fit(houses_csv(40, 1), "price"));
  const auto calibrating = [&](const std::string& text) {
    return [=, this] { return output_of(CalibrateCommand{query(text), folder_ / "c.dubito"}); };
  };
  EXPECT_THAT(calibrating(houses_csv(50, 1)), fails_with("fitted on 40 of these 50 rows"));
  EXPECT_THAT(calibrating(houses_csv(100, 1))(), HasSubstr("from 60 held-out rows"));
  EXPECT_THAT(warnings_, HasSubstr("left out 40 rows"));
  evaluate(query(houses_csv(100, 1)));
  EXPECT_THAT(warnings_, HasSubstr("fitted on 40 of these 100 rows"));
  evaluate(query(houses_csv(100, 2)));
  EXPECT_THAT(warnings_, Not(HasSubstr("fitted on")));
}

TEST_F(FittedRowsOfAModel, MayMatchByChance) {
  const auto discrete = [](Index rows, std::uint64_t seed) {
    std::string text = "a,b,y\n";
    for (Index row = 0; row < rows; ++row) {
      const std::uint64_t bits = Key(seed).with(row).bits();
      text += fmt::format("{},{},{}\n", bits % 10, bits / 10 % 10, bits / 100 % 4);
    }
    return text;
  };
  output_of(table_fit(discrete(300, 1), "y"));
  EXPECT_THAT(output_of(CalibrateCommand{query(discrete(200, 2)), folder_ / "c.dubito"}),
              HasSubstr("from 200 held-out rows"));
  EXPECT_THAT(
      [&] {
        output_of(CalibrateCommand{query(discrete(200, 1)), folder_ / "c.dubito"});
      },
      fails_with("overconfident"));
}

}  // namespace
}  // namespace dubito
