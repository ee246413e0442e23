#include <gmock/gmock.h>

#include "readers/text/amount_notation.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/tables.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Reading : public Commands {
 protected:
  /// Of 40 rows, whose pattern takes a number from 1 to 9 and one of two digits.
  std::string fit(const std::string& header, const char* pattern) {
    std::string text = header + "\n";
    for (int row = 0; row < 40; ++row) {
      text += fmt::format(fmt::runtime(pattern), row % 9 + 1, row * 7 % 90 + 10) + "\n";
    }
    FitCommand command = table_fit(text, "y", 24);
    command.options.keep = 4;
    const std::string summary = output_of(command);
    return summary + warnings_;
  }

  std::string predictions(const std::string& text) {
    return output_of(PredictCommand{.query = query(text)});
  }
};

TEST_F(Reading, AmountsPredictAsTheirNumbersDo) {
  fit("x,y", "{0}{1}0.5,{1}.{0}");
  const std::string expected = predictions("x\n2350.5\n4100\n");
  const std::string summary = fit("x;y", "{0}.{1}0,50 €;{1},{0} kg");
  EXPECT_THAT(summary, HasSubstr("number in €, 1"));
  EXPECT_THAT(summary, HasSubstr("regression of \"y\" in kg"));
  for (const char* text : {"x\n2350.5\n4100\n", "EUR 2350.5\nEUR 4100\n",
                           "x\n2.350,50 €\n4.100 €\n", "x,z\n\"EUR 2,350.50\",a\n€4.1K,b\n"}) {
    EXPECT_EQ(predictions(text), expected) << text;
  }
  Query in_memory = query_at("frame");
  in_memory.data.cells = std::make_shared<const Table>(table_of({{"x", "2.350,50 €", "4.100 €"}}));
  EXPECT_EQ(output_of(PredictCommand{.query = in_memory}), expected);
  EXPECT_THAT([&] { predictions("x\n€5\n$5\n"); },
              fails_with(R"(line 3, column "x": "$5" is not an amount in "€")"));
  EXPECT_THAT([&] { evaluate(query("x,y\n5,5 lb\n")); }, fails_with(R"(an amount in "kg")"));
}

TEST_F(Reading, TheMarkOfAmountsIsNeverGuessed) {
  EXPECT_THAT([&] { fit("x;y", "{0}.{1}0 km;{1}"); }, fails_with("--decimal"));
  EXPECT_THAT(fit("x;y", "{0}.{1}0 km;{1},5"), HasSubstr("in km, 1100 to"));
  EXPECT_THAT(fit("x;y", "{0}.{1}0;{1},5 km"), HasSubstr("number, 1100 to"));
}

TEST_F(Reading, OnlyAmountsAreRewrittenInMemory) {
  const auto table = std::make_shared<const Table>(
      table_of({{"a", "$1,250", "$3.5"}, {"b", "$1,250", "$3.5"}, {"c", "1,5", "2,5"}}));
  const auto columns = cells_of(*with_plain_amounts(table, {.as_categories = {"b"}}));
  EXPECT_THAT(columns[0], ElementsAre("a", "$1250", "$3.5"));
  EXPECT_THAT(columns[1], ElementsAre("b", "$1,250", "$3.5"));
  EXPECT_THAT(columns[2], ElementsAre("c", "1,5", "2,5"));
}

TEST_F(Reading, ABlankLineInOneColumnIsAMissingCell) {
  fit("x,y", "{0},{1}");
  const std::string expected = predictions("x\nNA\n3\nNA\nNA\n7\n");
  EXPECT_EQ(parse_csv(expected).rows(), 5);
  for (const char* text : {"x\n\n3\n\n\n7\n\n\n", "x\r\n\r\n3\r\n \r\n\r\n7",
                           "x\r\r\n\r\r\n3\r\r\n\r\r\n\r\r\n7\r\r\n"}) {
    EXPECT_EQ(predictions(text), expected) << text;
  }
  EXPECT_EQ(predictions("x\r\r\n3\r\r\n7\r\r\n"), predictions("x\n3\n7\n"));
  predictions("\n3\n7\n");
  EXPECT_THAT(warnings_, HasSubstr("passed over 1 empty row"));
}

TEST_F(Reading, EmptyRowsAmongSeveralColumnsGetAWarning) {
  fit("x,z,y", "{0},{1},{0}.5");
  predictions("x,z\n1,20\n\n,\n2,30\n\n");
  EXPECT_THAT(warnings_, ::testing::ContainsRegex("2 empty rows.*from line 3 on"));
  std::string spaced = "x,z\n\n";
  for (int row = 0; row < 12; ++row) spaced += "1,20\n\n";
  for (const std::string& text : {spaced, std::string("x,z\r\r\n1,20\r\r\n2,30\r\r\n")}) {
    predictions(text);
    EXPECT_THAT(warnings_, Not(HasSubstr("empty row")));
  }
}

TEST_F(Reading, OverAThousandClassesFitPredictAndScore) {
  constexpr int classes = 1100;
  std::string text = "x,y\n";
  for (int row = 0; row < 2 * classes; ++row) text += fmt::format("{0},kind {0}\n", row % classes);
  FitCommand command = table_fit(text, "y", 24);
  command.options.keep = 4;
  output_of(command);
  EXPECT_GT(predict(query("x\n5\n")).columns.size(), classes);
  EXPECT_EQ(evaluate(query("x,y\n5,kind 5\n1099,kind 1099\n"))["rows"], 2);
}

TEST_F(Reading, TwoOutputsMayNotBeOneFile) {
  namespace fs = std::filesystem;
  fit("x,y", "{0},{1}");
  const fs::path kept = folder_.write("kept", "earlier");
  fs::create_hard_link(kept, folder_ / "hard");
  fs::create_symlink("new", folder_ / "dangling");
  fs::create_directory_symlink(".", folder_ / "here");
  const std::vector<std::pair<const char*, const char*>> pairs{
      {"new", "./new"}, {"new", "dangling"}, {"here/new", "new"}, {"kept", "hard"}};
  for (const auto& [first, second] : pairs) {
    const PredictCommand command{query("x\n1\n"), folder_ / first, folder_ / second};
    EXPECT_THAT([&] { output_of(command); }, fails_with("name the same file")) << second;
  }
  EXPECT_EQ(folder_.read("kept"), "earlier");
  EXPECT_FALSE(fs::exists(folder_ / "new"));

  FitCommand command = table_fit("x,y\n1,2\n", "y");
  command.output = folder_ / "new";
  command.options.checkpoints.folder = folder_ / "here/new/";
  EXPECT_THAT([&] { output_of(command); }, fails_with("-o and --checkpoint name the same file"));
  command.options.checkpoints.folder = folder_ / "new/steps";
  EXPECT_THAT([&] { output_of(command); }, fails_with("--checkpoint lies within"));
}

}  // namespace
}  // namespace dubito
