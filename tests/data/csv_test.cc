#include "data/csv.h"

#include <gmock/gmock.h>

#include "support/errors.h"
#include "support/sample_data.h"
#include "support/tables.h"

namespace dubito {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

Table read_text(const std::string& text) {
  const ScratchFolder folder;
  return read_table(folder.write("t.csv", text));
}

TEST(Csv, EveryDialectGivesTheSameTable) {
  const std::vector<Cells> expected{{"a", "1", "2.5"}, {"b c", "x", "é"}};
  for (const std::string& text : {
           "a,b c\n1,x\n2.5,é\n"s,
           "a,b c\r\n1,x\r\n2.5,é"s,
           "a,b c\r1,x\r2.5,é\r"s,
           "a;b c\n1;x\n2.5;é\n"s,
           "a\tb c\n1\tx\n2.5\té\n"s,
           "\xEF\xBB\xBF\"a\",\"b c\"\n\"1\",\"x\"\n2.5,\"é\"\n"s,
           " a , \"b c\" \n 1 ,\tx\n2.5, \" é \"\n"s,
           "\n,\na,b c\n\n1,x\n  \n2.5,é\n\n"s,
           "sep=|\r\na|b c\r\n1|x\r\n2.5|é\r\n"s,
           "a,b c\n1,x\n2.5,\xE9\n"s,
           "a,b\u00a0c\n1\xA0,x\n2.5,é\n"s,
           gzipped("a,b c\n1,x\n2.5,é\n"),
           gzipped("a,b c\n1,x\n") + gzipped("2.5,é\n"),
       }) {
    EXPECT_EQ(cells_of(read_text(text)), expected) << text;
  }
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineEnds) {
  const Table table =
      read_text("a,b\n\"x,y\",\"say \"\"hi\"\"\"\n\"two\r\nlines\",5\" disk\n,\"\"\n");
  EXPECT_THAT(cells_of(table), ElementsAre(Cells{"a", "x,y", "two\nlines", ""},
                                           Cells{"b", "say \"hi\"", "5\" disk", ""}));
  EXPECT_THAT(table.lines, ElementsAre(2, 3, 5));
}

TEST(Csv, OtherSeparatorsWithinCellsDoNotMislead) {
  EXPECT_THAT(read_text("size, m;y\n1,5;a\n2,5;b\n").names(), ElementsAre("size, m", "y"));
  EXPECT_THAT(read_text("a;b,y\n1,a\n2,b\n").names(), ElementsAre("a;b", "y"));
  EXPECT_THAT(read_text("\"a;\"\"b\"\";c\",y\n\"1;2;3\",a\n").names(),
              ElementsAre("a;\"b\";c", "y"));
}

TEST(Csv, AllowsRowLabelsAndEmptyColumnsWithoutNames) {
  EXPECT_THAT(read_text(",a,,\n0,x,,\n").names(), ElementsAre("", "a", "", ""));
}

TEST(Csv, NumbersInSeriesAreNames) {
  EXPECT_EQ(read_text("0,1,2\n5,3,4\n").rows(), 1);
  EXPECT_EQ(read_text("land,2019,2020\nx,3,4\n").rows(), 1);
  EXPECT_EQ(read_text("400,450,yield\n5,3,4\n").rows(), 1);
}

TEST(Csv, ReadsSomeRowsAtATime) {
  const ScratchFolder folder;
  TableReader reader(folder.write("t.csv", "a\n1\n2\n3\n"));
  EXPECT_THAT(cells_of(reader.read(2)), ElementsAre(Cells{"a", "1", "2"}));
  EXPECT_THAT(reader.read(2).lines, ElementsAre(4));
  EXPECT_EQ(reader.read(2).rows(), 0);
}

/// Long enough that quotes and line ends straddle the reader's buffer.
TEST(Csv, RandomTablesSurviveRandomDialects) {
  for (int trial = 0; trial < 9; ++trial) {
    const char delimiter = ",;\t"[trial % 3];
    const std::string line_end = Cells{"\n", "\r\n", "\r"}[trial / 3];
    std::vector<Cells> expected{{"a"}, {"b"}};
    std::string text = fmt::format("a{}b{}", delimiter, line_end);
    for (int cell = 0; cell < 40'000; ++cell) {
      const std::uint64_t bits = Key(trial).with(cell).bits();
      const char odd = ",;\t\n\" x"[bits % 7];
      const std::string plain = fmt::format("<{}{}>", odd, bits % 1000);
      expected[cell % 2].push_back(plain);
      text +=
          odd == 'x' ? plain : fmt::format("\"<{}{}\"", odd == '"' ? "\"" : "", plain.substr(1));
      text += cell % 2 == 0 ? std::string(1, delimiter) : line_end;
    }
    EXPECT_TRUE(cells_of(read_text(text)) == expected) << trial;
  }
}

TEST(Csv, EachBadFileGetsItsOwnError) {
  const std::string packed = gzipped(houses_csv(100, 0));
  std::string damaged = packed;
  damaged[damaged.size() - 6] ^= 1;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "t.csv is empty"},
      {"\n \n", "t.csv is empty"},
      {"a,b\n", "has a header but no rows"},
      {"a,b\n1,2\n3\n", "t.csv line 3 has 1 cell, but the header on line 1 has 2"},
      {"a,b\n1,2,3\n", "Put quotes around a cell"},
      {"Sales\na,b\n1,2\n", "Remove any title"},
      {"Sales,\na,b\n1,2\n", "line 1: column 2 has no name"},
      {"a,b,a\n1,2,3\n", "columns 1 and 3 are both named \"a\""},
      {"a,b\n1,\"x\n2,y\n", "line 2: the quote that opens cell 2 is not closed"},
      {"a,b\n\"x\"y,2\n", "line 2: the quote that opens cell 1 is not closed"},
      {"5.1,3.5,setosa\n4.9,3,setosa\n", "starts with values, not with column names"},
      {"1,1,x\n2,3,y\n", "starts with values, not with column names"},
      {"a,b\n1,\0\n"s, "is a binary file"},
      {"\xFF\xFEx\0,\0y\0"s, "UTF-16"},
      {"x\0,\0y\0\n\0"s, "UTF-16"},
      {"a    b\n1.5  2\n", "separates its columns by spaces"},
      {"PK\x03\x04", "zip archive"},
      {idx_bytes({1}, "x"), "Pass the folder"},
      {packed.substr(0, packed.size() - 3), "gzip data is cut short"},
      {damaged, "gzip data is damaged"},
      {std::string(100'001, ','), "over 100,000 cells"},
      {std::string("a,b\n\"").append(17U << 20U, 'x'), "line 2: the row is over 16 MiB long"},
  };
  for (const auto& bad : cases) EXPECT_THAT([&] { read_text(bad.first); }, fails_with(bad.second));
  EXPECT_THAT([] { read_table("absent.csv"); }, fails_with("cannot read absent.csv: No such file"));
}

}  // namespace
}  // namespace dubito
