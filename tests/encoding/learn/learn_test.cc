#include "encoding/learn/learn.h"

#include <gmock/gmock.h>

#include <cmath>

#include "encoding/learn/target.h"
#include "support/errors.h"
#include "support/tables.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr int table_rows = 100;

Cells plain_numbers(const std::string& name) {
  return column_of(name, table_rows, [](int row) { return row * 37 % 101 + 0.5; });
}

/// Learns `input` beside a harmless input and target.
LearnedEncoding learn(const Cells& input, const Cells& missing = {}) {
  const Table table = table_of({input, plain_numbers("other"), plain_numbers("y")});
  return learn_columns(learn_target(table, {.columns = {"y"}, .missing = missing}), table,
                       all_rows(table));
}

Cells numbers_with(const std::string& odd, int count = 1) {
  Cells cells = plain_numbers("x");
  std::fill_n(cells.begin() + 40, count, odd);
  return cells;
}

Cells spelled(const char* pattern, int period = table_rows, const std::string& name = "x") {
  return column_of(name, table_rows,
                   [&](int row) { return fmt::format(fmt::runtime(pattern), row % period + 1); });
}

TEST(Winsorising, AnOutlierCountsAsItsNeighbour) {
  const Scaling scaling = winsorised_scaling(std::vector<double>{-50, 1, 2, 3, 1e6});
  EXPECT_DOUBLE_EQ(scaling.centre, 2);  // Of 1, 1, 2, 3, 3.
  EXPECT_DOUBLE_EQ(scaling.scale, std::sqrt(0.8));
}

TEST(Winsorising, FallsBackWhenItLeavesAConstant) {
  std::vector<double> rare(100, 0);
  rare[7] = 1;
  EXPECT_DOUBLE_EQ(winsorised_scaling(rare).centre, 0.01);
  EXPECT_NEAR(winsorised_scaling(rare).scale, std::sqrt(0.0099), 1e-14);
  EXPECT_EQ(winsorised_scaling(std::vector<double>{4}), (Scaling{4, 1}));
  EXPECT_DOUBLE_EQ(winsorised_scaling(std::vector{-1e-200, 1e-200}).scale, 1e-200);
}

TEST(LearnColumns, StatisticsComeOnlyFromTheTrainingRows) {
  const Table table = table_of({{"x", "1", "NA", "4", "1000"}, {"y", "1", "3", "5", "1000"}});
  const Encoding encoding =
      learn_columns(learn_target(table, {.columns = {"y"}}), table, std::vector<Index>{0, 1, 2})
          .encoding;
  const ColumnEncoding expected{.name = "x",
                                .missing_indicator = true,
                                .scaling = {2.5, 1.5},
                                .median = 2.5,
                                .lowest = 1,
                                .highest = 4};
  EXPECT_THAT(encoding.columns, ElementsAre(expected));
  EXPECT_EQ(encoding.targets[0].scaling.centre, 3);
}

TEST(LearnColumns, StrayTextAmongNumbersIsAnErrorWithItsLine) {
  EXPECT_THAT([] { learn(numbers_with("12 000 $")); },
              fails_with(R"(t.csv line 41, column "x": "12 000 $" is not a number. )"
                         R"(Fix the cell, or pass --missing "12 000 $".)"));
  EXPECT_THAT([] { learn(numbers_with("n.d.", 60)); }, fails_with("is not a number"));
  EXPECT_THAT([] { learn(numbers_with("-inf")); },
              fails_with("line 41, column \"x\": \"-inf\" is infinite"));
  EXPECT_THAT([] { learn(numbers_with("1e999")); }, fails_with("too large"));
  Cells bounded = spelled("<{}");
  std::copy_n(plain_numbers("x").begin(), 70, bounded.begin());
  EXPECT_THAT([&] { learn(bounded); }, fails_with("\"<70\" is not a number"));
  Cells flags = spelled("{}", 2);
  flags[3] = "l";
  EXPECT_THAT([&] { learn(flags); }, fails_with("line 4"));
  EXPECT_TRUE(learn(numbers_with("n.d."), {"n.d."}).encoding.columns[0].missing_indicator);
}

TEST(LearnColumns, NumbersInAnotherFormatNeverBecomeCategories) {
  for (const Cells& cells :
       {spelled("{},5", 3), spelled("{},000.5"), spelled("({})", 5), spelled("{}-")}) {
    EXPECT_THAT([&] { learn(cells); }, fails_with("is not a plain number")) << cells[1];
  }
}

TEST(LearnColumns, LeavesOutWhatCannotHelpAndSaysWhy) {
  Cells tickets = spelled("A/{}");
  std::copy_n(spelled("{}07").begin(), 70, tickets.begin());
  const std::vector<std::pair<Cells, std::string>> cases{
      {spelled("7"), "constant"},
      {spelled("same"), "constant"},
      {spelled("NA"), "empty"},
      {spelled("Person{}"), "identifiers"},
      {spelled("Person {}"), "free text"},
      {tickets, "identifiers"},
      {spelled("{}/1/2024", 5), "dates"},
      {column_of("x", table_rows,
                 [](int row) { return fmt::format("It was seen on day {}.", row < 9 ? row : 0); }),
       "free text"},
      {spelled("{}", 45, "Sample Number"), "row numbers"},
      {spelled("{}", table_rows, ""), "row labels"},
      {spelled("{}", table_rows, "PassengerId"), "row numbers"},
      {spelled("{}007", 90, "customer_id"), "identifiers"},
  };
  for (const auto& [cells, reason] : cases) {
    const LearnedEncoding learned = learn(cells);
    EXPECT_EQ(learned.encoding.columns.size(), 1);
    ASSERT_EQ(learned.left_out.size(), 1) << cells[1];
    EXPECT_THAT(learned.left_out[0].reason, HasSubstr(reason));
  }
}

TEST(LearnColumns, AKeyThatRepeatsIsACategory) {
  EXPECT_EQ(learn(spelled("{}", 20, "patient_id")).encoding.columns[0].categories.size(), 20);
}

TEST(LearnColumns, KeepsRealWholeNumbers) {
  for (const Cells& cells : {spelled("{}", table_rows, "day"), spelled("{}", 4, "store_id"),
                             spelled("{}", table_rows, "ACID"), spelled("{}", 3, "Index"),
                             spelled("{}", table_rows, "week number"), spelled("{}3", 70, "NO")}) {
    EXPECT_THAT(learn(cells).left_out, IsEmpty()) << cells[0];
  }
  EXPECT_THAT(learn(spelled("{}")).warnings, ElementsAre(HasSubstr("counts the rows")));
}

TEST(LearnColumns, AFewCodesAreCategories) {
  const LearnedEncoding learned = learn(column_of("x", table_rows, [](int row) {
    return Cells{"0", "1", "2", "3+"}[row % 4];
  }));
  EXPECT_THAT(learned.encoding.columns[0].categories, ElementsAre("0", "1", "2", "3+"));
  EXPECT_THAT(learned.warnings, ElementsAre(HasSubstr("mixes numbers and text")));
}

TEST(LearnColumns, WarnsOfPlaceholdersAndOfNamesThatDifferInCase) {
  EXPECT_THAT(learn(plain_numbers("x")).warnings, IsEmpty());
  EXPECT_THAT(learn(numbers_with("0", 30)).warnings, IsEmpty());
  EXPECT_THAT(learn(numbers_with("-200", 5)).warnings, ElementsAre(HasSubstr("--missing -200")));
  EXPECT_THAT(learn(numbers_with("9999", 5)).warnings, ElementsAre(HasSubstr("--missing 9999")));
  EXPECT_THAT(
      learn(column_of("x", table_rows, [](int row) { return row < 9 ? "Yes" : "yes"; })).warnings,
      ElementsAre(HasSubstr(R"(both "yes" and "Yes", which count as one)")));
}

TEST(LearnColumns, YesAndNoAreOneAndZero) {
  const auto answering = [](const Cells& answers) {
    return learn(column_of("x", table_rows, [&](int row) { return answers[row % 4]; })).encoding;
  };
  const Encoding expected = answering({"1", "0", "1", "1"});
  EXPECT_EQ(answering({"yes", "No", "Y", "1"}), expected);
  EXPECT_EQ(answering({"TRUE", "false", "t", "yes"}), expected);
  EXPECT_THAT(answering({"N", "T", "F", "N"}).columns[0].categories, ElementsAre("F", "N", "T"));
}

TEST(LearnColumns, DatesAreDaysAndTimesAreHours) {
  const ColumnEncoding dates = learn(spelled("1970-01-{}", 5)).encoding.columns[0];
  EXPECT_EQ(std::tuple(dates.format, dates.lowest, dates.highest),
            std::tuple(ColumnEncoding::Format::date, 0, 4));
  EXPECT_EQ(learn(spelled("{}:30", 5)).encoding.columns[0].highest, 5.5);
  Cells odd = spelled("2024-02-{}", 30);
  EXPECT_THAT([&] { learn(odd); },
              fails_with(R"(line 31, column "x": "2024-02-30" is not a date)"));
}

TEST(LearnColumns, WithoutNamesOnlyAFirstColumnOfSerialNumbersIsLeftOut) {
  const auto left_out = [](const Cells& first, const Cells& second) {
    Table table = table_of({first, second, plain_numbers("y")});
    table.has_header = false;
    return learn_columns(learn_target(table, {.columns = {"y"}}), table, all_rows(table))
        .left_out.size();
  };
  const Cells serials =
      column_of("x", table_rows, [](int row) { return 100'000 + row % 60 * 70 + row; });
  EXPECT_EQ(left_out(serials, plain_numbers("z")), 1);
  EXPECT_EQ(left_out(spelled("{}"), plain_numbers("z")), 1);
  EXPECT_EQ(left_out(plain_numbers("z"), serials), 0);
  EXPECT_EQ(left_out(spelled("{}0000"), plain_numbers("z")), 0);  // Sorted by a quantity.
  EXPECT_EQ(left_out(column_of("x", table_rows, [](int row) { return 50'000 + row * 37 % 101; }),
                     plain_numbers("z")),
            0);
}

TEST(LearnColumns, APackedColumnIsLearnedAsItsTextWouldBe) {
  const Table text = table_of(
      {{"x", "1.5", "", "-200", "4"}, {"k", "2", "10", "2", ""}, {"y", "0", "1", "", "1"}});
  Table packed = text;
  const double gap = std::nan("");
  packed.columns = {{"x", {1.5, gap, -200, 4}}, {"k", {2, 10, 2, gap}}, {"y", {0, 1, gap, 1}}};
  const auto learned = [](const Table& table) {
    const Encoding target = learn_target(table, {.columns = {"y"}, .missing = {"-200"}});
    return learn_columns(target, table, rows_with_target(target, table), {.categories = {1}})
        .encoding;
  };
  EXPECT_EQ(learned(packed), learned(text));
  EXPECT_THAT(learned(packed).columns[1].categories, ElementsAre("2", "10"));
}

TEST(LearnColumns, TooManyCategoriesAreRefusedForAnImportedNetwork) {
  const auto counting = [](const char* name) {
    return column_of(name, 1001, [](int row) { return row; });
  };
  const Table table = table_of({counting("x"), counting("y")});
  EXPECT_THAT(
      [&] {
        learn_columns(learn_target(table, {.columns = {"y"}}), table, all_rows(table),
                      {.categories = {0}, .by_position = true});
      },
      fails_with("has over 1000 different values"));
}

TEST(LearnColumns, NeedsAnInput) {
  const Table table = table_of({spelled("7"), plain_numbers("y")});
  EXPECT_THAT(
      [&] { learn_columns(learn_target(table, {.columns = {"y"}}), table, all_rows(table)); },
      fails_with(R"(no column to predict "y" from. Left out "x" (constant))"));
}

Encoding target_of(const Cells& cells, std::optional<Task> task = {}) {
  Cells other = cells;
  other[0] = "other";
  return learn_target(table_of({other, cells}), {.columns = {"2"}, .task = task});
}

TEST(LearnTarget, TextOrTwoValuesMeanClassification) {
  EXPECT_THAT(target_of({"y", "b", "None", "NA", "b"}).classes, ElementsAre("b", "None"));
  EXPECT_THAT(target_of({"y", "10", "2", "2.0", "-"}).classes, ElementsAre("2", "10"));
  EXPECT_FALSE(target_of(spelled("{}", 6)).classifies());
  EXPECT_EQ(target_of(spelled("{}", 6), Task::classification).classes.size(), 6);
  EXPECT_FALSE(target_of(spelled("{}", 2), Task::regression).classifies());
}

TEST(LearnTarget, SpellingsOfOneClassAreMergedUnlessCaseMatters) {
  const Cells cells{"y", "Big cat", "big  CAT", "Big cat", "ant", "ant", "ant", "ant"};
  EXPECT_THAT(target_of(cells).classes, ElementsAre("ant", "Big cat"));
  EXPECT_THAT(target_of({"y", "Yes", "Y", "Yes", "no", "0", "no"}).classes,
              ElementsAre("no", "Yes"));
  const Table table = table_of({{"x", "1", "2", "3", "4"}, {"y", "a", "A", "a", "A"}});
  const Encoding apart = learn_target(table, {.columns = {"y"}, .match_case = true});
  EXPECT_THAT(read_targets(apart, table, all_rows(table)), ElementsAre(1, 0, 1, 0));
}

TEST(LearnTarget, RefusesWhatCannotBeLearned) {
  EXPECT_THAT([] { target_of(spelled("7")); }, fails_with("is \"7\" in every row"));
  EXPECT_THAT([] { target_of(spelled("7"), Task::regression); }, fails_with("in every row"));
  EXPECT_THAT([] { target_of(spelled("")); }, fails_with("is missing in every row"));
  EXPECT_THAT([] { target_of(spelled("Person {}")); }, fails_with("too many to be classes"));
  EXPECT_THAT([] { target_of(spelled("{}/1/2024", 9)); }, fails_with("holds dates"));
  EXPECT_THAT([] { target_of(numbers_with("1O")); }, fails_with("line 41"));
  EXPECT_THAT([] { target_of(spelled("a{}", 2), Task::regression); }, fails_with("not a number"));
}

TEST(LearnTarget, ANameComesBeforeAPosition) {
  const Table table = table_of({plain_numbers("2"), plain_numbers("price")});
  const auto choosing = [&](const char* column) {
    return [&table, column] { return learn_target(table, {.columns = {column}}).targets[0].name; };
  };
  EXPECT_EQ(choosing("2")(), "2");
  EXPECT_THAT(choosing("3"), fails_with("numbered 1 to 2"));
  EXPECT_THAT(choosing("prize"), fails_with("Did you mean \"price\"?"));
  EXPECT_THAT(choosing(""), fails_with("with --target"));
}

TEST(LearnTarget, SeveralAreARegression) {
  const Table table = table_of({{"a", "0", "1", "0"},
                                {"b", "1", "", "3"},
                                {"a,b", "1", "2", "3"},
                                {"c", "u", "v", "u"},
                                {"d", "", "1", "2"}});
  const auto choosing = [&](const Cells& columns, std::optional<Task> task = {}) {
    return [=] { return learn_target(table, {.columns = columns, .task = task}); };
  };
  EXPECT_THAT(choosing({"a,b"})().target_names(), ElementsAre("a,b"));
  EXPECT_THAT(choosing({"b, 1", "a,b"})().target_names(), ElementsAre("b", "a", "a,b"));
  const Encoding both = choosing({"a", "b"})();
  EXPECT_FALSE(both.classifies());
  EXPECT_THAT(read_targets(both, table, rows_with_target(both, table)), ElementsAre(0, 1, 0, 3));

  EXPECT_THAT(choosing({"a,1"}), fails_with("names the column \"a\" twice"));
  EXPECT_THAT(choosing({"a,e"}), fails_with("has no column \"e\""));
  EXPECT_THAT(choosing({"a,c"}), fails_with("\"c\" holds text"));
  EXPECT_THAT(choosing({"b,d"}), fails_with("fewer than 2 rows have all of"));
  EXPECT_THAT(choosing({"b,a"}, Task::classification),
              fails_with("each must be yes or no, or 1 or 0, but this is \"3\""));
}

TEST(LearnTarget, SeveralOfYesOrNoAreLabels) {
  const Table table = table_of({{"a", "0", "1", "0", "1"}, {"b", "yes", "no", "", "yes"}});
  Encoding labels = learn_target(table, {.columns = {"a", "b"}});
  give_labels_classes(labels);
  EXPECT_TRUE(labels.has_labels());
  EXPECT_EQ(labels.label_shape, Shape{2});
  EXPECT_THAT(labels.classes, ElementsAre("0", "1"));
  EXPECT_THAT(read_targets(labels, table, std::vector<Index>{0, 1, 3}),
              ElementsAre(0, 1, 1, 0, 1, 1));

  const Table numbers = table_of({{"a", "0", "1", "0"}, {"b", "1", "1", "0"}});
  EXPECT_FALSE(
      learn_target(numbers, {.columns = {"a", "b"}, .task = Task::regression}).has_many_classes());
}

}  // namespace
}  // namespace dubito
