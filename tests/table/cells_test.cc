#include "table/cells.h"

#include <gmock/gmock.h>

#include <limits>

#include "table/dates.h"

namespace dubito {
namespace {

TEST(Cells, ReadsNumbers) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<std::pair<std::string, double>> cases{
      {"12", 12},          {"-.5", -0.5},       {"+3504.", 3504},    {"1E-3", 0.001}, {"010", 10},
      {"\u22122.5", -2.5}, {"-inf", -infinity}, {"1e999", infinity}, {"1e-999", 0}};
  for (const auto& [cell, value] : cases) EXPECT_EQ(parse_number(cell), value) << cell;
  EXPECT_EQ(parse_number(std::string(400, '9')), infinity);
  EXPECT_EQ(parse_number(std::string("0.").append(400, '0').append("1")), 0);
}

TEST(Cells, RefusesWhatOnlyStartsAsANumber) {
  for (const char* cell : {"", "-", ".", "--1", "+-1", "1,5", "1e", "0x10", "1 2", "nan", "12kg"}) {
    EXPECT_EQ(parse_number(cell), std::nullopt) << cell;
  }
}

TEST(Cells, ReadsEitherDecimalMarkWithItsGroups) {
  for (const char* cell :
       {"1234567.5", "1,234,567.5", "12,34,567.5", "1 234 567.5", "1'234'567.50"}) {
    EXPECT_EQ(parse_number(cell, DecimalMark::point), 1234567.5) << cell;
  }
  for (const char* cell : {"-1234,5", "-1.234,5", "\u22121\u202f234,5", "-1,2345E3"}) {
    EXPECT_EQ(parse_number(cell, DecimalMark::comma), -1234.5) << cell;
  }
  for (const char* cell :
       {"1,5", "0,123", "1234,567", "1,23", "1,2345", "1,234 567", "1,,234", "1,234,"}) {
    EXPECT_EQ(parse_number(cell, DecimalMark::point), std::nullopt) << cell;
  }
  for (const char* cell : {"1.5", "1,", "1,2,3", "10.03.2024", "10.03.204", "1,234.5", ","}) {
    EXPECT_EQ(parse_number(cell, DecimalMark::comma), std::nullopt) << cell;
  }
}

TEST(Cells, FoldsCaseAndSpaces) {
  EXPECT_EQ(folded(" New \t YORK "), "new york");
  EXPECT_EQ(folded("Ø ЁЖ Δ × 北"), "ø е\u0308ж δ × 北");
  EXPECT_EQ(folded("ÉçÅñüôàÿ"), "e\u0301c\u0327a\u030An\u0303u\u0308o\u0302a\u0300y\u0308");
}

TEST(Cells, RecognisesNumbersInOtherFormats) {
  for (const char* cell :
       {"2,6", "-1.234,5", "1.234.567", "12 000 $", "€5", "45%", "(12)", "1.5-", "1,5E-3"}) {
    EXPECT_TRUE(is_formatted_number(cell)) << cell;
  }
  for (const char* cell : {"2.6", "10-20", "1.2.3", "A5", "3+", "$", "10.03.2024"}) {
    EXPECT_FALSE(is_formatted_number(cell)) << cell;
  }
}

TEST(Cells, RecognisesDatesAndTimes) {
  for (const char* cell : {"2024-03-10", "2024-03-10T08:00:00Z", "10/03/24", "10.03.2024", "8:30",
                           "10 Mar 2024", "March 10, 2024"}) {
    EXPECT_TRUE(is_date_or_time(cell)) << cell;
  }
  for (const char* cell : {"2024", "10-20", "1 234 567", "1:2", "1.2.10", "March"}) {
    EXPECT_FALSE(is_date_or_time(cell)) << cell;
  }
}

TEST(Cells, NoneIsMissingOnlyAmongNumbers) {
  const MissingCells missing;
  for (const char* cell : {"", "NA", "NaN", "?", "#N/A", "NULL"}) {
    EXPECT_TRUE(missing.among_text(cell) && missing.among_numbers(cell)) << cell;
  }
  for (const char* cell : {"None", "-", "Na", "."}) {
    EXPECT_TRUE(!missing.among_text(cell) && missing.among_numbers(cell)) << cell;
  }
  EXPECT_FALSE(missing.among_numbers("0"));
}

TEST(Cells, AUsersMissingNumberMatchesByValue) {
  const std::vector<std::string> spellings{"-200", " unknown "};
  const MissingCells missing(spellings);
  EXPECT_TRUE(missing.among_numbers("-200.0"));
  EXPECT_TRUE(missing.among_text("unknown"));
  EXPECT_FALSE(missing.among_numbers("200"));
}

}  // namespace
}  // namespace dubito
