#include <gmock/gmock.h>

#include "readers/text/csv.h"
#include "support/errors.h"
#include "support/scratch_folder.h"
#include "support/tables.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;

Table read_with_header(const std::string& text, const TableOptions& options = {},
                       const Cells& expected = {}) {
  const ScratchFolder folder;
  return TableReader(folder.write("t.csv", text), options, expected).read(100);
}

TEST(Header, IsFoundBelowWhateverComesFirst) {
  const std::vector<Cells> expected{{"a", "1", "4"}, {"b", "x", "y"}, {"c", "3", "6"}};
  for (const char* top :
       {"Sales\n\n", "Sales,,\n,,\n", "\"Sales\" in May\n", "# made by hand\n# in 2024\n",
        "Exported:,2024-01-31\nBy:,Jane\n", "Exported by:,Jane,\n", ",Group,\n"}) {
    EXPECT_EQ(cells_of(read_with_header(top + std::string("a,b,c\n1,x,3\n4,y,6\n"))), expected)
        << top;
  }
  EXPECT_EQ(cells_of(read_with_header("# a b c\n1 x 3\n4 y 6\n")), expected);
  EXPECT_EQ(cells_of(read_with_header("Sales in May\na b c\n1 x 3\n4 y 6\n", {}, {"c"})), expected);
  EXPECT_THAT(read_with_header("Rows:,2\na,b\n1,2\n3,4\n", {}, {"b"}).names(),
              ElementsAre("a", "b"));
  EXPECT_THAT(read_with_header(",a,y\n0,y,n\n1,n,y\n", {}, {"y"}).names(),
              ElementsAre("", "a", "y"));
}

TEST(Header, MayBeAbsent) {
  for (const char* text : {"5.1,3.5,setosa\n4.9,3,setosa\n", "1,1,x\n2,3,y\n", "1,2,x\n4,3,x\n",
                           "Iris\n5,?,x\n4,3,y\n", "5,,\n4,3,y\n", "a,x,p\na,x,q\n",
                           "2024-01-31;2,5;x\n2024-02-01;3;y\n"}) {
    const Table table = read_with_header(text);
    EXPECT_THAT(table.names(), ElementsAre("column1", "column2", "column3")) << text;
    EXPECT_EQ(table.rows(), 2) << text;
  }
}

TEST(Header, NumbersInSeriesAreNames) {
  EXPECT_EQ(read_with_header("0,1,2\n5,3,4\n").rows(), 1);
  EXPECT_EQ(read_with_header("land,2019,2020\nx,3,4\n").rows(), 1);
  EXPECT_EQ(read_with_header("400,450,yield\n5,3,4\n").rows(), 1);
}

TEST(Header, ALineThatMayBeARowIsRefusedUntilTheUserSays) {
  for (const char* text : {"1,2,3\n3,1,2\n1,3,3\n", "red,big,yes\nblue,small,no\nred,small,no\n",
                           "5,7,1,oops\n3,1,2,4\n1,3,3,2\n"}) {
    EXPECT_THAT([&] { read_with_header(text); }, fails_with("line 1 may be the header or a row"))
        << text;
    EXPECT_EQ(read_with_header(text, {.header = 0}).rows(), 3);
    EXPECT_EQ(read_with_header(text, {.header = 1}).rows(), 2);
  }
  EXPECT_EQ(read_with_header("red,big,yes\nblue,small,no\nred,small,no\n", {}, {"big"}).rows(), 2);
  EXPECT_THAT([] { read_with_header("a,b\n1,2\n", {.header = 5}); }, fails_with("--header is 5"));
}

TEST(Header, ASecondOneIsRefused) {
  const std::string text = "mass,speed\nkg,m/s\n1,2\n3,4\n5,6\n";
  EXPECT_THAT([&] { read_with_header(text); },
              fails_with("line 2 holds names or units, as line 1 does"));
  EXPECT_THAT(read_with_header(text, {.header = 2}).names(), ElementsAre("kg", "m/s"));
}

TEST(Header, MayLackTheNameOfRowLabels) {
  EXPECT_THAT(read_with_header(",a,,\n0,x,,\n").names(), ElementsAre("", "a", "", ""));
  EXPECT_THAT(read_with_header("\"a\" \"b\"\n\"1\" 5 7\n\"2\" 6 8\n").names(),
              ElementsAre("", "a", "b"));
  EXPECT_THAT(read_with_header("a,b\n1,5,\n2,6,\n").names(), ElementsAre("a", "b"));
  EXPECT_THAT([] { read_with_header("a,b\n7,2,5\n3,1,5\n"); }, fails_with("line 2 has 3 cells"));
}

TEST(Header, OneExpectedNameMakesOneColumn) {
  EXPECT_THAT(cells_of(read_with_header("net size\n1,5\n\"\"\n2,5\n", {}, {"net size"})),
              ElementsAre(Cells{"net size", "1,5", "", "2,5"}));
}

}  // namespace
}  // namespace dubito
