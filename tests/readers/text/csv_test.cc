#include "readers/text/csv.h"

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

TEST(Csv, ReadsTheEncodingThatIsNamedUnlessAMarkSaysOtherwise) {
  const auto cell = [](const std::string& bytes, const char* encoding) {
    const ScratchFolder folder;
    return read_table(folder.write("t.csv", bytes), {.encoding = encoding}).columns[1].spelling(0);
  };
  EXPECT_EQ(cell("a,b\n1,\xA3\xF3\x64\x9F\n", "windows-1250"), "Łódź");
  EXPECT_EQ(cell("a,b\n1,\x80\x80\x80\x80\x80\x80\x80\x80\x80", "windows-1252"), "€€€€€€€€€");
  EXPECT_EQ(cell("a,b\n1,\x93\x8C\x8B\x9E\n", "shift-jis"), "東京");
  EXPECT_EQ(cell("a\0,\0b\0\n\0001\0,\0\xE9\0"s, "utf-16le"), "é");
  EXPECT_EQ(cell("\uFEFFa,b\n1,é\n", "windows-1252"), "é");
  EXPECT_THAT([&] { cell("a,b\n1,x\n", "klingon"); }, fails_with("no encoding \"klingon\""));
}

TEST(Csv, ACharacterMayStraddleTwoReads) {
  std::string text = "a,b\n";
  for (int row = 0; row < 40'000; ++row) text += "1,€€€\n";
  EXPECT_EQ(read_text(text).rows(), 40'000);
  EXPECT_THAT([&] { read_text(text + "2,\xE9\n"); }, fails_with("line 40002 is not UTF-8"));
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
           "a,b\u00a0c\n1\u00a0,x\n2.5,é\n"s,
           "a   \"b c\"\n 1 x \n2.5\té\n"s,
           "\xFF\xFE"
           "a\0,\0b\0 \0c\0\n\0"
           "1\0,\0x\0\n\0"
           "2\0.\0"
           "5\0,\0\xE9\0"s,
           gzipped("a,b c\n1,x\n2.5,é\n"),
           gzipped("a,b c\n1,x\n") + gzipped("2.5,é\n"),
       }) {
    EXPECT_EQ(cells_of(read_text(text)), expected) << text;
  }
}

TEST(Csv, QuotesHoldSeparatorsQuotesAndLineEnds) {
  const Table table =
      read_text("a,b\n\"x,y\",\"say \"\"hi\"\"\"\n\"two\r\nlines\",5\" disk\nz,\"\"\n");
  EXPECT_THAT(cells_of(table), ElementsAre(Cells{"a", "x,y", "two\nlines", "z"},
                                           Cells{"b", "say \"hi\"", "5\" disk", ""}));
  EXPECT_THAT(table.lines, ElementsAre(2, 3, 5));
}

TEST(Csv, OtherSeparatorsWithinCellsDoNotMislead) {
  EXPECT_THAT(read_text("size, m;y\n1,5;a\n2,5;b\n").names(), ElementsAre("size, m", "y"));
  EXPECT_THAT(read_text("a;b,y\n1,a\n2,b\n").names(), ElementsAre("a;b", "y"));
  EXPECT_THAT(read_text("\"a;\"\"b\"\";c\",y\n\"1;2;3\",a\n").names(),
              ElementsAre("a;\"b\";c", "y"));
}

TEST(Csv, SpacesSeparateOnlyIfNothingElseDoes) {
  EXPECT_THAT(cells_of(read_text("18.0   8\t\"a b\"\n15.0   6\t\"c\"\n")),
              ElementsAre(Cells{"column1", "18.0", "15.0"}, Cells{"column2", "8", "6"},
                          Cells{"column3", "a b", "c"}));
  EXPECT_THAT(read_text("a b\n1,5 2,5\n3,5 4,5\n").names(), ElementsAre("a", "b"));
  EXPECT_THAT(read_text("net price\tn\n1 234\t5\n2 345\t6\n").names(),
              ElementsAre("net price", "n"));
  EXPECT_THAT(read_text("My own list\na, b, c\nx, y, 1\nx, z, 2\n").names(),
              ElementsAre("a", "b", "c"));
}

TEST(Csv, TakesAnySeparatorThatTheUserNames) {
  const ScratchFolder folder;
  EXPECT_THAT(read_table(folder.write("t", "a,b:c\n1,5:2\n"), {.separator = ':'}).names(),
              ElementsAre("a,b", "c"));
}

TEST(Csv, OnlyALastAndLoneRowOfTotalsIsPassedOver) {
  EXPECT_EQ(read_text("a,b\nx,1\ny,2\nTotal,3\n,\n").rows(), 2);
  EXPECT_THAT(cells_of(read_text("a,b\nTotal,1\ny,2\nTotal,3\n"))[1],
              ElementsAre("b", "1", "2", "3"));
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
      {"a,b,a\n1,2,3\n", "columns 1 and 3 are both named \"a\""},
      {"a,b\n1,\"x\n2,y\n", "line 2: the quote that opens cell 2 is not closed"},
      {"a,b\n\"x\"y,2\n", "line 2: the quote that opens cell 1 is not closed"},
      {"a,b\n1,\0\n"s, "is a binary file"},
      {"\xFF\xFEx\0,\0y"s, "is not UTF-16LE text throughout, or is cut short"},
      {"a,b\n1,x\n2,\xE9\n", "t.csv line 3 is not UTF-8. Pass --encoding windows-1252"},
      {"a,\xE9\n1,2", "t.csv line 1 is not UTF-8"},
      {"a,b\n1,\xC3", "t.csv line 2 is not UTF-8"},
      {"a\0,\0b\0\n\0"s, "pass --encoding utf-16le"},
      {"a,b\n1," + std::string(2U << 20U, 'x'), "line 2: cell 2 is over 1 MiB long"},
      {"PK\x03\x04", "cut short or damaged"},
      {idx_bytes({1}, "x"), "Pass the folder"},
      {packed.substr(0, packed.size() - 3), "gzip data is cut short"},
      {damaged, "gzip data is damaged"},
      {packed + "100,town,5\n", "other bytes follow the end of its gzip data"},
      {packed + "\0\0x"s, "other bytes follow the end of its gzip data"},
      {packed + packed.substr(0, 5), "gzip data is cut short"},
      {std::string(100'001, ','), "over 100,000 cells"},
      {std::string("a,b\n\"").append(17U << 20U, 'x'), "line 2: the row is over 16 MiB long"},
  };
  for (const auto& bad : cases) EXPECT_THAT([&] { read_text(bad.first); }, fails_with(bad.second));
  EXPECT_THAT([] { read_table("absent.csv"); }, fails_with("cannot read absent.csv: No such file"));
}

TEST(Csv, ReadsEveryMemberOfAGzipFileWhereverItStarts) {
  const std::string first = gzipped("a,b\n1,") + gzipped("");
  for (const std::size_t start : {first.size(), std::size_t{65'535}, std::size_t{65'536}}) {
    std::string file = first;
    file.resize(start);
    file += gzipped("2\n3,4\n") + "\0\0\0"s;
    EXPECT_EQ(cells_of(read_text(file)), (std::vector<Cells>{{"a", "1", "3"}, {"b", "2", "4"}}));
  }
}

TEST(SlowCsv, RefusesAFileThatUnpacksBeyondReason) {
  const std::string member = gzipped(std::string(16U << 20U, '\n'));
  std::string bomb;
  for (int i = 0; i < 100; ++i) bomb += member;
  const ScratchFolder folder;
  InputFile file(folder.write("t.csv.gz", bomb));
  std::vector<std::byte> block(1U << 20U);
  const auto read_all = [&] {
    while (file.read(block) > 0) continue;
  };
  EXPECT_THAT(read_all, fails_with("unpacks to over 256 MiB and 200 times its size"));
}

}  // namespace
}  // namespace dubito
