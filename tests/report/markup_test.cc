#include "report/markup.h"

#include <gmock/gmock.h>

#include <cmath>

#include "core/text.h"
#include "report/numbers.h"

namespace dubito {
namespace {

TEST(Markup, EscapesWhatCouldEndTextOrAnAttribute) {
  EXPECT_EQ(escaped("<a b=\"c\" d='é'>&amp;"), "&lt;a b=&quot;c&quot; d=&#39;é&#39;&gt;&amp;amp;");
}

TEST(Markup, SpellsWhatXmlForbidsOrThatReversesALine) {
  EXPECT_EQ(escaped(std::string("a\0\x1b\xff", 4)), R"(a\x00\x1b\xff)");
  const std::string right_to_left{'\xE2', '\x80', '\xAE'};
  EXPECT_EQ(escaped("\xEF\xBF\xBF" + right_to_left + "猫"), "\\uffff\\u202e猫");
}

TEST(Markup, ShortensBetweenCharacters) {
  EXPECT_EQ(shortened("price", 4), "price");
  EXPECT_EQ(shortened("猫猫猫猫猫猫", 4.5), "猫猫猫…");
  for (int width = 1; width < 12; ++width) {
    const std::string cut = shortened("é猫😀Wié猫😀Wié猫😀Wié猫😀Wi", width);
    EXPECT_TRUE(is_utf8(cut)) << width;
    EXPECT_LE(text_width(cut), width);
  }
}

TEST(Numbers, ReadWell) {
  EXPECT_EQ(with_decimals(-1234567.891, 1), "−1,234,567.9");
  EXPECT_EQ(with_decimals(-0.0001, 2), "0.00");
  EXPECT_EQ(rounded(0.012345), "0.0123");
  EXPECT_EQ(rounded(12345.6), "12,346");
  EXPECT_EQ(rounded(-3.2e-7), "−3.2e-07");
  EXPECT_EQ(rounded(-HUGE_VAL), "−∞");
  EXPECT_EQ(percent(NAN), "undefined");
  EXPECT_EQ(exact_percent(1 - 0.9), "10%");
}

}  // namespace
}  // namespace dubito
