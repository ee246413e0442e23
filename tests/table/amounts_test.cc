#include "table/amounts.h"

#include <gmock/gmock.h>

namespace dubito {
namespace {

TEST(Amounts, HaveAValueAndAUnit) {
  const std::vector<std::tuple<const char*, double, const char*>> cases{
      {"CHF 81.25", 81.25, "CHF"},
      {"$3,400.75", 3400.75, "$"},
      {"-$7", -7, "$"},
      {"$-7", -7, "$"},
      {"($7)", -7, "$"},
      {"$ (7.5)", -7.5, "$"},
      {"(7 €)", -7, "€"},
      {"\u22127 €", -7, "€"},
      {"$.50", 0.5, "$"},
      {"Rs.50", 50, "Rs."},
      {"£2.3m", 2.3e6, "£"},
      {"4 k€", 4000, "€"},
      {"$9/hr", 9, "$/hr"},
      {"1.1K", 1100, "1"},
      {"3 million", 3e6, "1"},
      {"8 %", 8, "%"},
      {"8\u202f%", 8, "%"},
      {"2.5km", 2.5, "km"},
      {"2.5m", 2.5, "m"},
      {"61 m2", 61, "m2"},
      {"2e-3 kg", 2e-3, "kg"},
      {"1 200 KES", 1200, "KES"},
      {"-4 °C", -4, "°C"},
      {"6 l/100km", 6, "l/100km"}};
  for (const auto& [cell, value, unit] : cases) {
    ASSERT_TRUE(split_amount(cell)) << cell;
    EXPECT_EQ(split_amount(cell)->unit, unit) << cell;
    EXPECT_EQ(parse_amount(with_plain_digits(cell, DecimalMark::point), unit), value) << cell;
  }
  EXPECT_EQ(with_plain_digits("-3.400,75 €", DecimalMark::comma), "-3400.75 €");
}

TEST(Amounts, OtherTextIsNone) {
  for (const char* cell :
       {"", "$", "12", "-1.5", "(12)", "1,200", "SKU-77", "CAD001", "$5-$9", "3+", "<5 kg",
        "2024-03-10", "18:30", "1.2.3 kg", "($5", "--$5", "5 ft 11"}) {
    EXPECT_FALSE(split_amount(cell)) << cell;
  }
}

TEST(Amounts, AreReadOnlyInTheirOwnUnit) {
  EXPECT_EQ(parse_amount("4", "kg"), 4);
  EXPECT_EQ(parse_amount("4KG", "kg"), 4);
  EXPECT_EQ(parse_amount("1 day", "days"), 1);
  EXPECT_EQ(parse_amount("EUR 4", "€"), 4);
  EXPECT_EQ(parse_amount("4", "m"), 4);
  EXPECT_EQ(parse_amount("2.5M", "K"), 2500);
  EXPECT_EQ(parse_amount("250k", "M"), 0.25);
  const std::vector<std::pair<const char*, const char*>> refused{
      {"4 lb", "kg"}, {"€4", "$"}, {"4 mW", "MW"}, {"4 Gb", "GB"}, {"4 ms", "m"},
      {"4m", "1"},    {"4M", "m"}, {"4K", "kg"},   {"400", "K"},   {"$4K", "K"}};
  for (const auto& [cell, unit] : refused) EXPECT_FALSE(parse_amount(cell, unit)) << cell;
}

TEST(Amounts, ALoneCellTakesItsMarkFromTheRangeOrHasNone) {
  EXPECT_EQ(mark_of_amount("2.500,5 €", "€", 0, 1), DecimalMark::comma);
  EXPECT_EQ(mark_of_amount("2.500 €", "€", 900, 4000), DecimalMark::comma);
  EXPECT_EQ(mark_of_amount("2.500 €", "€", 1, 9), DecimalMark::point);
  EXPECT_EQ(mark_of_amount("2.500 €", "€", 1, 4000), std::nullopt);
}

}  // namespace
}  // namespace dubito
