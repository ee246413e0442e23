#include "support/tables.h"

#include <gmock/gmock.h>

#include "support/commands.h"
#include "support/dialects.h"
#include "support/errors.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Tables : public Commands {
 protected:
  std::string fit(const std::string& text, const std::string& target,
                  const TableOptions& options = {}) {
    FitCommand command = table_fit(text, target, 24);
    command.data.table = options;
    command.options.keep = 4;
    return output_of(command);
  }

  std::string predictions(const std::string& text, const Cells& copied = {}) {
    return output_of(PredictCommand{.query = query(text), .copied = copied});
  }
};

TEST_F(Tables, EveryDialectGivesTheSameModelAndTheSamePredictions) {
  const std::vector<SampleRow> rows = sample_rows(Key(1), 30);
  std::string model;
  std::string expected;
  for (int trial = 0; trial < 16; ++trial) {
    const RandomDialect dialect(Key(trial).with("dialect"));
    SCOPED_TRACE(dialect.text(rows).substr(0, 400));
    if (dialect.has_header()) {
      fit(dialect.bytes(rows), "net amount");
      if (model.empty()) model = folder_.read("m.dubito");
      EXPECT_TRUE(folder_.read("m.dubito") == model);
    }
    if (model.empty()) continue;
    if (expected.empty()) expected = predictions(dialect.bytes(rows));
    EXPECT_EQ(predictions(dialect.bytes(rows)), expected);
  }
  EXPECT_EQ(parse_csv(expected).rows(), 30);
}

TEST_F(Tables, ListsNeverSetTheDecimalMarkSilently) {
  const std::string text = "size,tags,y\n1.092,\"1,2\",1\n2.113,\"3,4\",2\n1.500,\"1,2\",4\n";
  fit(text, "y", {.as_categories = {"tags"}});
  EXPECT_THAT(warnings_, HasSubstr(R"("1.092" is read as 1092)"));

  // At prediction, the range of training counts for more than they do.
  fit(text, "y", {.decimal = DecimalMark::point, .as_categories = {"tags"}});
  EXPECT_EQ(predictions("size,tags\n1.500,\"1,2\"\n"), predictions("size,tags\n1.5,\"1,2\"\n"));
}

TEST_F(Tables, FitSaysHowItReadEachColumn) {
  const std::string text =
      "Report\n,id,day,at,ok,zip,note,y\n0,11,2024-01-31,8:30,yes,10,a,1\n1,12,2024-02-01,9:00,no,"
      "20,b,2\n"
      "2,13,2024-02-02,7:00,no,10,c,4\n,Total,,,,,,7\n";
  EXPECT_THAT(fit(text, "Y"), AllOf(HasSubstr("Passed over 1 line above"), HasSubstr("Read 3 rows"),
                                    HasSubstr("date, 2024-01-31 to 2024-02-02"),
                                    HasSubstr("time, 07:00:00 to 09:00:00"), HasSubstr("yes or no"),
                                    ContainsRegex("\"column1\" +left out: row labels"),
                                    ContainsRegex("\"id\" +left out: row numbers")));
  EXPECT_THAT(warnings_, HasSubstr("passed over line 6"));
  EXPECT_THAT(fit(text, "y",
                  {.dropped = {"day,4"}, .as_numbers = {"id"}, .as_categories = {"zip", "note"}}),
              AllOf(HasSubstr("number, 11 to 13"), HasSubstr(R"(category, "10", "20")")));
  EXPECT_EQ(info()["columns"], Json({"id", "ok", "zip", "note"}));
  EXPECT_THAT([&] { fit(text, "y", {.dropped = {"y"}}); }, fails_with("--drop and --target both"));
  EXPECT_THAT([&] { fit(text, "y", {.dropped = {"notes"}}); },
              fails_with("Did you mean \"note\"?"));
}

TEST_F(Tables, ADroppedColumnNeedNotBeReadable) {
  const std::string text =
      "d;n;x;y\n01/02/2024;1.234;1;1\n03/04/2024;2.345;5;2\n05/06/2024;7;2;4\n";
  EXPECT_THAT([&] { fit(text, "y"); }, fails_with("--decimal"));
  fit(text, "y", {.dropped = {"d,n"}});
  EXPECT_EQ(info()["columns"], Json({"x"}));
}

TEST_F(Tables, TheTrainingRangeSettlesAFewRows) {
  fit("big,small,wide,y\n1000,1.5,0,1\n5000,3.5,9000,2\n3000,2,50,4\n", "y");
  const std::string expected = predictions("big,small,wide\n2345,2.125,1500\n");
  EXPECT_EQ(predictions("wide;big;small\n1.500;2.345;2,125\n"), expected);
  EXPECT_EQ(predictions("wide\tbig\tsmall\n1,500\t2,345\t2.125\n"), expected);
  EXPECT_THAT([&] { predictions("wide;big;small\n1.500;2345;2\n"); }, fails_with("--decimal"));
}

TEST_F(Tables, NewDatesAreNeverGuessedEither) {
  fit("d,y\n13/01/2024,1\n01/02/2024,2\n01/03/2024,4\n", "y");
  Query doubtful = query("d\n01/02/2024\n");
  EXPECT_THAT([&] { predict(doubtful); }, fails_with("--dates dmy for 2024-02-01"));
  doubtful.data.table.dates = DateOrder::dmy;
  const std::string found = output_of(PredictCommand{doubtful});
  EXPECT_EQ(found, predictions("d\n1 Feb 2024\n"));
  EXPECT_THAT([&] { predictions("d\n45323\n"); }, fails_with("is not a date"));
  predictions("d\n2030-01-01\n");
  EXPECT_THAT(warnings_, HasSubstr("training had 2024-01-13 to 2024-03-01"));
}

TEST_F(Tables, ColumnsMatchByNameOrElseInTheOrderOfTraining) {
  fit("y,id,area,place\n1,1,50,town\n2,2,70,farm\n4,3,60,town\n3,4,55,farm\n", "y");
  const std::string expected = predictions("area,place\n65,farm\n");
  EXPECT_EQ(predictions("Place,x, AREA\nFARM,1,65\n"), expected);
  for (const char* text : {"9,7,65,farm\n", ",7,65,farm\n", "7,65,farm\n", "65,farm\n"}) {
    EXPECT_EQ(predictions(text), expected) << text;
    EXPECT_THAT(warnings_, HasSubstr("has no header, so its columns are taken to be"));
  }
  EXPECT_THAT([&] { predictions("7,65,farm,\n"); }, fails_with("cannot be told apart"));
  EXPECT_THAT([&] { predictions("1,9,7,65,farm\n"); }, fails_with("none of the model's names"));
  EXPECT_THAT([&] { predictions("place,size\nfarm,65\n"); }, fails_with("lacks 1 column"));
}

TEST_F(Tables, AModelWithoutNamesReadsByPosition) {
  EXPECT_THAT(fit("50,1,town\n70,2,farm\n60,4,town\n55,3,farm\n", "2"), HasSubstr("has no header"));
  const std::string expected = predictions("65,farm\n");
  EXPECT_EQ(warnings_, "");
  EXPECT_EQ(predictions("65,0,farm\n"), expected);
  EXPECT_EQ(predictions("area,place\n65,farm\n"), expected);
  EXPECT_THAT(warnings_, HasSubstr("matched by position"));
  EXPECT_THAT([&] { predictions("big,farm\n"); }, fails_with("--header 0"));
}

TEST_F(Tables, CopiedColumnsComeFirstAsTheyWereAndStayText) {
  fit(houses_csv(30, 1), "price");
  const Table table = parse_csv(predictions(
      "key;area;mean;place\n007;70,5;=1+1;town\n;;;\n\"a,b\";80;-5;town\n", {"key,mean", "2"}));
  const std::vector<Cells> columns = cells_of(table);
  EXPECT_THAT(columns[0], ElementsAre("key", "007", "a,b"));
  EXPECT_THAT(columns[1], ElementsAre("input_mean", "'=1+1", "-5"));
  EXPECT_THAT(columns[2], ElementsAre("area", "70,5", "80"));
  EXPECT_EQ(columns[3][0], "mean");
  EXPECT_THAT(warnings_, HasSubstr("passed over 1 empty row"));
  EXPECT_THAT(predictions("key,area,place\n", {"key"}), ::testing::StartsWith("key,mean,"));
}

TEST_F(Tables, AConventionHoldsToTheEndOfAStream) {
  fit("x,y\n0,1\n9000,2\n50,4\n", "y");
  std::string text = "n;x\n0;2,5\n";
  for (int row = 1; row < 17'000; ++row) text += fmt::format("{};1.500\n", row);
  const Table table = parse_csv(predictions(text, {"n"}));
  ASSERT_EQ(table.rows(), 17'000);
  EXPECT_EQ(number_at(table, "n", 16'999), 16'999);
  EXPECT_NEAR(number_at(table, "mean", 16'999),
              number_at(parse_csv(predictions("x\n1500\n")), "mean", 0), 1e-4);
}

/// Thirty rows of two columns, of which the first takes the cells by turns.
std::string column_of(const std::string& name, const Cells& cells) {
  std::string text = name + ",x\n";
  for (std::size_t row = 0; row < 30; ++row)
    text += fmt::format("{},{}\n", cells[row % cells.size()], row % 7);
  return text;
}

TEST_F(Tables, FitWarnsOfCellsThatMayMeasureNothing) {
  const auto warnings_of = [&](const std::string& text) {
    fit(text, "x");
    return warnings_;
  };
  EXPECT_THAT(warnings_of(column_of("a", {"9", "99", "19"})), HasSubstr("--missing 99"));
  EXPECT_THAT(warnings_of(column_of("time", {"1130", "0830"})), HasSubstr("leading zeros"));
  EXPECT_THAT(warnings_of(column_of("a", {"<0.5", "<0.5", "<0.5", "<0.5", "0.7", "1.2", "3"})),
              HasSubstr("mixes numbers and text"));
}

TEST_F(Tables, ARowOfSumsIsNotFitted) {
  fit(column_of("a", {"1", "2"}) + "1.5,2.8\n", "x");
  const std::string clean = output_of(PredictCommand{query("a\n1.2\n")});
  fit(column_of("a", {"1", "2"}) + "45,85\n1.5,2.8\n", "x");
  EXPECT_THAT(warnings_, HasSubstr(R"(line 32, column "a": this is the sum)"));
  EXPECT_EQ(output_of(PredictCommand{query("a\n1.2\n")}), clean);
}

TEST_F(Tables, AClearPlaceholderIsAMissingCell) {
  for (const std::string target : {"x", "a"}) {
    fit(column_of("a", {"1.5", "NA", "3", "2"}), target);
    const std::string clean = output_of(PredictCommand{query("a,x\n2.5,1\nNA,3\n")});
    fit(column_of("a", {"1.5", "-999.25", "3", "2"}), target);
    EXPECT_THAT(warnings_, HasSubstr("-999.25 stands far from the other numbers"));
    EXPECT_EQ(output_of(PredictCommand{query("a,x\n2.5,1\n-999.25,3\n")}), clean);
  }
  // It may be a real jackpot, or a real cell of another column.
  fit(column_of("a", {"1.5", "9999", "3", "2"}), "a");
  EXPECT_THAT(warnings_, HasSubstr("pass --missing 9999"));
  fit(column_of("a,b", {"1.5,9000", "9999,12000", "3,9999"}), "x");
  EXPECT_THAT(warnings_, HasSubstr("pass --missing 9999"));
}

TEST_F(Tables, PostcodesAreCategories) {
  EXPECT_THAT(fit(column_of("zip", {"10001", "02134", "94110"}), "x"),
              HasSubstr(R"(category, "02134")"));
}

TEST_F(Tables, CountersAreNoticedInOneCaseAndWithRowsHeldOut) {
  std::string text = "passengerid,acid,y\n";
  for (int row = 1; row <= 60; ++row) text += fmt::format("{0},{0},{1}\n", row, row % 7);
  FitCommand command = table_fit(text, "y", 24);
  command.holdout = 0.4;
  output_of(command);
  EXPECT_THAT(warnings_, HasSubstr("\"acid\" counts the rows"));
  EXPECT_EQ(info()["columns"], Json({"acid"}));
}

TEST_F(Tables, ATargetOfYesAndNoKnowsEverySpellingOfMissing) {
  EXPECT_THAT(fit(column_of("y", {"yes", "no", "-", "None", "no"}), "y"),
              HasSubstr(R"(2 classes: "no", "yes")"));
  EXPECT_THAT(warnings_, HasSubstr("skipped 12 rows"));
  EXPECT_THAT(fit(column_of("y", {"mild", "bad", "None"}), "y"), HasSubstr("3 classes"));
}

TEST_F(Tables, ALineThatGetsNoPredictionIsToldOf) {
  fit("a,k,b,y\n1,u,5,1\n2,v,7,2\n4,u,6,4\n3,v,5,3\n", "y");
  predictions("3,,\n,v,\n2,v,7\n1,u,5\n4,v,6\n3,u,5\n");
  EXPECT_THAT(warnings_, HasSubstr("passed over 2 lines at the top"));
}

}  // namespace
}  // namespace dubito
