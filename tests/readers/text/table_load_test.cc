#include "readers/text/table_load.h"

#include <gmock/gmock.h>

#include <cmath>

#include "readers/text/plain_decimal.h"
#include "support/dialects.h"
#include "support/errors.h"
#include "support/tables.h"
#include "table/cells.h"
#include "table/dates.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;

Table load(const std::string& text, const TableOptions& options = {}) {
  const ScratchFolder folder;
  TableReader reader(folder.write("t.csv", text), options);
  return load_table(reader, options);
}

/// The cells of the first column.
Cells values(const std::string& text, const TableOptions& options = {}) {
  const Cells cells = cells_of(load(text, options)).front();
  return {cells.begin() + 1, cells.end()};
}

void expect_row(const Table& table, Index row, const SampleRow& written) {
  const auto cell = [&](Index column) { return table.columns[column].spelling(row); };
  EXPECT_EQ(parse_number(cell(0)), written.count);
  EXPECT_EQ(MissingCells().among_numbers(cell(1)), written.lacks_amount);
  EXPECT_EQ(parse_number(cell(1)).value_or(0), written.lacks_amount ? 0 : written.amount());
  EXPECT_EQ(parse_date(cell(2)), written.days_since_1970());
  EXPECT_EQ(parse_truth(cell(3)).value_or(cell(3) == "1"), written.paid);
  EXPECT_EQ(cell(4), sample_places[written.place]);
}

/// The long ones straddle the reader's blocks, and have their numbers packed as they are read.
TEST(LoadTable, RandomTablesSurviveRandomDialects) {
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const RandomDialect dialect(Key(trial).with("dialect"));
    const auto rows = sample_rows(Key(trial), trial % 60 == 0 ? 14'000 : 4 + trial % 40);
    SCOPED_TRACE(fmt::format("trial {}:\n{}", trial, dialect.text(rows).substr(0, 400)));
    const Table table = load(dialect.bytes(rows));
    ASSERT_EQ(table.rows(), std::ssize(rows));
    ASSERT_EQ(table.has_header, dialect.has_header());
    Cells names = table.names();
    std::erase(names, "");
    ASSERT_EQ(names, table.has_header
                         ? sample_names
                         : Cells({"column1", "column2", "column3", "column4", "column5"}));
    for (Index row = 0; row < table.rows() && !HasFailure(); ++row)
      expect_row(table, row, rows[row]);
  }
}

TEST(LoadTable, TheQuickWayToANumberAgreesWithTheGeneralOne) {
  Index quick_ones = 0;
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string cell;
    for (int i = 0; i <= trial % 23; ++i)
      cell += "01234567890123456789.,-"[Key(trial).with(i).bits() % 23];
    for (const DecimalMark mark : {DecimalMark::point, DecimalMark::comma}) {
      const double number = plain_decimal(cell, mark);
      if (std::isnan(number)) continue;
      ++quick_ones;
      ASSERT_EQ(parse_number(cell, mark), number) << cell;
    }
  }
  EXPECT_GT(quick_ones, 10'000);
}

/// Halfway between two doubles, a second rounding would choose wrongly.
TEST(LoadTable, TheQuickWayRoundsLongNumbersCorrectly) {
  for (int trial = 0; trial < 20'000; ++trial) {
    const double fraction = trial % 5 == 0 ? 1 : 1 + std::ldexp(Key(trial).bits() >> 12U, -52);
    const double above = std::ldexp(fraction, trial % 53 - 4);
    const long double halfway = (static_cast<long double>(std::nextafter(above, 0)) + above) / 2;
    const int whole_digits = above < 1 ? 0 : static_cast<int>(std::log10(above)) + 1;
    const std::string cell = fmt::format("{:.{}f}", halfway, 18 - whole_digits - trial % 2);
    ASSERT_EQ(plain_decimal(cell, DecimalMark::point), parse_number(cell)) << cell;
  }
}

TEST(LoadTable, WhatMayBeACodeIsNoPlainDecimal) {
  for (const char* cell :
       {"", "-", ".", "007", "00.5", "1234567890123456", "1.2.3", "1,5", "1e3"}) {
    EXPECT_TRUE(std::isnan(plain_decimal(cell, DecimalMark::point))) << cell;
  }
  EXPECT_TRUE(std::isnan(plain_decimal("1.5", std::nullopt)));
  EXPECT_EQ(plain_decimal("123456789012345", std::nullopt), 123456789012345);
  EXPECT_TRUE(std::signbit(plain_decimal("-0,0", DecimalMark::comma)));
}

TEST(LoadTable, AColumnsOwnCellsSettleItsMark) {
  EXPECT_THAT(values("a;b\n1.234;x\n2,5;y\n"), ElementsAre("1234", "2.5"));
  EXPECT_THAT(values("a;b\n1.234;x\n0.125;y\n"), ElementsAre("1.234", "0.125"));
  EXPECT_THAT(values("a;b\n1,234;x\n1,234,567;y\n"), ElementsAre("1234", "1234567"));
  EXPECT_THAT(cells_of(load("a;b\n2,5;52.5200\n")),
              ElementsAre(Cells{"a", "2.5"}, Cells{"b", "52.52"}));
}

TEST(LoadTable, TheRestOfTheFileOrAFlagSettlesADoubtfulNumber) {
  EXPECT_THAT(values("a;b\n1.234;2,5\n"), ElementsAre("1234"));
  EXPECT_THAT(values("a;b\n1.234;2.5\n"), ElementsAre("1.234"));
  EXPECT_THAT(values("a,b\n\"1,234\",x\n"), ElementsAre("1234"));
  EXPECT_THAT(values("a;b\n1.234;x\n", {.decimal = DecimalMark::comma}), ElementsAre("1234"));
  EXPECT_THAT(values("a,b\n\"1,234\",x\n", {.decimal = DecimalMark::comma}), ElementsAre("1.234"));
}

TEST(LoadTable, WarnsIfOnlyWhatMayBeListsSettlesTheMark) {
  const auto warning = [](const std::string& text, const TableOptions& options = {}) {
    const ScratchFolder folder;
    TableReader reader(folder.write("t.csv", text), options);
    std::string said;
    load_table(reader, options, {}, [&](const std::string& line) { said += line; });
    return said;
  };
  for (const int rows : {1, 40'000}) {
    std::string text = "tags,size\n";
    for (int row = 0; row < rows; ++row) text += "\"1,2\",1.092\n";
    EXPECT_THAT(warning(text),
                EndsWith(R"(line 2, column "size": "1.092" is read as 1092, only because "1,2" in )"
                         R"(column "tags" seems to have a decimal comma. Pass --decimal point if )"
                         "that is a list, or else --decimal comma."));
    EXPECT_EQ(warning(text, {.decimal = DecimalMark::comma}), "");
    EXPECT_EQ(load(text, {.decimal = DecimalMark::point}).columns[1].spelling(0), "1.092");
  }
  EXPECT_NE(warning("a\tb\n1,092\t3,4\n"), "");
  EXPECT_EQ(warning("a;b\n1.092;1,2\n"), "");
  for (const char* no_list : {"2,05", "-1,2", "1.234,5"}) {
    EXPECT_EQ(warning(fmt::format("a,b,c\n1.092,\"1,2\",\"{}\"\n", no_list)), "");
  }
}

TEST(LoadTable, RefusesNumbersThatRemainInDoubt) {
  EXPECT_THAT([] { load("a;b\n7;x\n1.234;y\n"); },
              fails_with(R"(t.csv line 3, column "a": "1.234" may be 1.234 or 1234, and the file )"
                         "does not tell which. Pass --decimal point"));
  EXPECT_THAT([] { load("a;b;c\n1.234;2,5;2.5\n"); }, fails_with("--decimal"));
  // One slip among the thousands must not divide all the others by 1,000.
  EXPECT_THAT([] { load("a\tb\n1,234\t0.5\n2,500\t1\n12,34\t2\n"); }, fails_with("--decimal"));
  EXPECT_THAT([] { load("a;b\n1,5;x\n2.5;x\n3,5;x\n"); },
              fails_with(R"(line 3, column "a": "2.5" is not a number with a decimal comma)"));
}

TEST(LoadTable, KeepsWhatIsNoPlainNumberAsText) {
  EXPECT_THAT(values("a;b\n1,5;x\noops;x\n2,5;x\n"), ElementsAre("1.5", "oops", "2.5"));
  EXPECT_THAT(values("a,b\n007,x\n12345678901234567,y\n"), ElementsAre("007", "12345678901234567"));
  EXPECT_THAT(values("a;b\n1,5;x\n-99.9;x\n", {.missing = {"-99.9"}}), ElementsAre("1.5", ""));
}

TEST(LoadTable, ALateCellCanStillChangeAColumn) {
  std::string text = "a;b\n";
  for (int row = 0; row < 40'000; ++row) text += "1,125;700\n0,5;800\n";
  const Table table = load(text + "oops;1.234\n");
  EXPECT_EQ(table.columns[0].spelling(0), "1.125");
  EXPECT_EQ(table.columns[0].spelling(80'000), "oops");
  EXPECT_EQ(table.columns[1].numbers().front(), 700);
  EXPECT_EQ(table.columns[1].numbers().back(), 1234);
}

TEST(LoadTable, NeverGuessesTheDayAgainstTheMonth) {
  EXPECT_THAT(
      [] { load("d,y\n01/01/2024,1\n01/02/2024,2\n"); },
      fails_with(
          R"(line 3, column "d": the file does not tell the day from the month in )"
          R"("01/02/2024". Pass --dates dmy for 2024-02-01, or --dates mdy for 2024-01-02.)"));
  EXPECT_THAT([] { load("d,y\n24-01-31,1\n"); }, fails_with("--dates ymd for 2024-01-31"));
  EXPECT_THAT(values("d,y\n01/02/2024,1\n", {.dates = DateOrder::mdy}), ElementsAre("2024-01-02"));
  EXPECT_THAT(values("d,y\n01/02/2024,1\n13/02/2024,2\n"), ElementsAre("2024-02-01", "2024-02-13"));
  EXPECT_THAT(values("d,e\n01/02/2024 6:30 PM,1/13/2024\n"), ElementsAre("2024-01-02T18:30:00"));
  EXPECT_THAT(values("d,y\n01/01/2024,1\n"), ElementsAre("2024-01-01"));
}

TEST(LoadTable, TellsTimesWithPointsFromDates) {
  EXPECT_THAT(values("t;y\n18.00.00;1\n09.10.11;2\n", {.dates = DateOrder::dmy}),
              ElementsAre("18:00:00", "09:10:11"));
  EXPECT_THAT(values("t;y\n18.01.05;1\n09.10.11;2\n"), ElementsAre("2005-01-18", "2011-10-09"));
}

TEST(LoadTable, OneFractionWithTheOtherMarkIsNotTakenForThousands) {
  for (const int rows : {30, 40'000}) {
    std::string body;
    for (int row = 0; row < rows; ++row) body += "2,5;1\n";
    const std::string late = "a;b\n" + body + "2.345;1\n";
    EXPECT_THAT([&] { load(late); },
                fails_with(fmt::format(R"(line {}, column "a": "2.345" would be 2345)", rows + 2)));
    EXPECT_THAT([&] { load("a;b\n2.345;1\n" + body); }, fails_with("would be 2345"));
    EXPECT_EQ(values(late, {.decimal = DecimalMark::comma}).back(), "2345");
    EXPECT_EQ(values(late + "870,5;1\n").at(rows), "2345");
  }
}

TEST(LoadTable, NeverGuessesMinutesAgainstHoursOrTheCentury) {
  for (const char* text : {"t,y\n59:30,1\n01:02:10,2\n", "t,y\n12:34,1\n1:02:10,2\n"}) {
    EXPECT_THAT([&] { load(text); }, fails_with("may start with hours or with minutes"));
  }
  EXPECT_THAT(values("t,y\n08:30,1\n09:02:10,2\n"), ElementsAre("08:30", "09:02:10"));
  EXPECT_THAT([] { load("born,y\n3/14/75,1\n3/15/62,2\n"); },
              fails_with(R"(line 3, column "born": the file does not tell the century)"));
  EXPECT_THAT(values("d,y\n3/14/75,1\n3/15/24,2\n"), ElementsAre("1975-03-14", "2024-03-15"));
}

TEST(LoadTable, NeitherAHeaderNorARowPassesForTheOther) {
  EXPECT_THAT([] { load("k,y\na,p\nb,q\nk,y\na,q\n", {.header = 1}); },
              fails_with("line 4 repeats the header"));
  EXPECT_THAT([] { load("<0.1,a,3.2\n0.5,b,1.5\n0.7,a,2.5\n"); }, fails_with("--header 0"));
}

}  // namespace
}  // namespace dubito
