#include "core/text.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <vector>

#include "core/suggest.h"

namespace dubito {
namespace {

TEST(Text, TrimsBlanksAndNoBreakSpaces) {
  EXPECT_EQ(trimmed(" \t\u00a0a b\u00a0\r\n"), "a b");
  EXPECT_EQ(trimmed("  "), "");
  EXPECT_EQ(trimmed("à"), "à");  // It ends in the same byte as a no-break space.
}

TEST(Text, RecognisesUtf8) {
  EXPECT_TRUE(is_utf8("naïve € 𝜋"));
  for (const char* broken : {"\xE9", "\xC0\xAF", "\xE0\x80\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80",
                             "\xE2\x82", "\x80"}) {
    EXPECT_FALSE(is_utf8(broken)) << printable(broken);
  }
}

TEST(Text, FoldsCaseInEveryScript) {
  EXPECT_EQ(case_folded("ŁÓDŹ"), case_folded("Łódź"));
  EXPECT_EQ(case_folded("Straße"), "strasse");
  EXPECT_EQ(case_folded("É"), "e\u0301");
  EXPECT_NE(case_folded("Łódź"), case_folded("Lodz"));
}

TEST(Text, PrintableTextCannotDriveATerminal) {
  EXPECT_EQ(printable("\x1b[2Jé\n\x7f"), "\\x1b[2Jé\\x0a\\x7f");
  EXPECT_EQ(printable("\u009b2J"), "\\xc2\\x9b2J");
}

TEST(Text, QuotesAreCutBetweenCharacters) {
  const std::string start(59, 'a');
  EXPECT_EQ(in_quotes(start + "éé"), fmt::format("\"{}...\"", start));
}

TEST(Text, ListsAndCounts) {
  const std::vector<std::string> names{"a", "b", "c"};
  EXPECT_EQ(quoted_list(names, 2), R"("a", "b" and 1 more)");
  EXPECT_EQ(counted(1, "row"), "1 row");
  EXPECT_EQ(counted(1234567, "row"), "1,234,567 rows");
  EXPECT_EQ(counted(100, "class"), "100 classes");
}

TEST(Suggestion, OffersOnlyANearName) {
  const std::vector<std::string> known{"price", "prize_money", "x"};
  EXPECT_EQ(suggestion("pirce", known), R"( Did you mean "price"?)");
  EXPECT_EQ(suggestion("PRICE", known), R"( Did you mean "price"?)");
  EXPECT_EQ(suggestion("area", known), "");
  EXPECT_EQ(suggestion("y", known), "");
}

}  // namespace
}  // namespace dubito
