#include "encoding/learn/survey.h"

#include <gmock/gmock.h>

#include "encoding/learn/learn.h"
#include "encoding/learn/target.h"
#include "support/errors.h"
#include "support/tables.h"
#include "table/amount_columns.h"

namespace dubito {
namespace {

/// The patterns in turn, around the numbers from 1 to `period`.
Cells cells_spelled(const Cells& patterns, int period = 90, int rows = 90) {
  return column_of("x", rows, [&](int row) {
    return fmt::format(fmt::runtime(patterns[row % patterns.size()]), row % period + 1);
  });
}

Content content_of(const Cells& cells) {
  const Table table = table_of({cells});
  return survey(table, table.columns[0], MissingCells());
}

std::string unit_in(const Cells& cells) {
  EXPECT_EQ(content_of(cells), Content::amounts) << cells[1];
  const Table table = table_of({cells});
  return unit_of(table, table.columns[0], MissingCells());
}

TEST(Survey, AmountsHaveOneUnit) {
  EXPECT_EQ(unit_in(cells_spelled({"NOK {}"})), "NOK");
  EXPECT_EQ(unit_in(cells_spelled({"${}", "${}K", "{}", "NA"})), "$");
  EXPECT_EQ(unit_in(cells_spelled({"{}%", "{} %"}, 3)), "%");
  EXPECT_EQ(unit_in(cells_spelled({"{}00m"}, 4)), "m");
  EXPECT_EQ(unit_in(cells_spelled({"{} pallets"})), "pallets");
  EXPECT_EQ(unit_in(cells_spelled({"pH {}.25"})), "pH");
  EXPECT_EQ(unit_in(cells_spelled({"{}K"})), "K");
  EXPECT_EQ(unit_in(cells_spelled({"{}K", "{}"})), "1");
  EXPECT_EQ(unit_in(cells_spelled({"{}K", "{}.5M", "{}B"})), "1");
}

TEST(Survey, MixedAmountsAreRefusedWithTheLine) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases{
      {"${}", "€8", "is not in the same unit"},    {"{} km", "8 miles", "is not in the same unit"},
      {"{}K", "8", "is not in the same unit"},     {"{}K", "1.5m", "is not in the same unit"},
      {"{}%", "0.5", "is not in the same unit"},   {"{} bags", "8 crates", "is not in the same"},
      {"GBP {}", "on request", "is not an amount"}};
  for (const auto& [pattern, odd, message] : cases) {
    Cells cells = cells_spelled({pattern});
    cells[30] = odd;
    EXPECT_THAT([&] { unit_in(cells); },
                fails_with(fmt::format(R"(line 31, column "x": "{}" {})", odd, message)));
  }
}

TEST(Survey, CodesStayCategories) {
  for (const Cells& cells :
       {cells_spelled({"P{}"}, 30), cells_spelled({"SKU {}"}, 30), cells_spelled({"Q{}"}, 4),
        cells_spelled({"{}B"}, 5), cells_spelled({"{}A", "{}B", "{}C"}, 30),
        cells_spelled({"1st", "2nd", "3rd", "{}th"}, 28), cells_spelled({"v{}.1"}, 6),
        cells_spelled({"512GB", "1TB"}), cells_spelled({"1 year", "10+ years"})}) {
    EXPECT_EQ(content_of(cells), Content::categories) << cells[1];
  }
}

TEST(Survey, TextIsCategoriesIfAQuarterOfItRepeats) {
  EXPECT_EQ(content_of(cells_spelled({"shop {}"}, 7000, 8000)), Content::categories);
  EXPECT_EQ(content_of(cells_spelled({"shop{}"}, 7001, 8000)), Content::identifiers);
  EXPECT_EQ(content_of(cells_spelled({"the old shop on {} Street"}, 3000, 9000)),
            Content::categories);
  EXPECT_EQ(content_of(cells_spelled({"{}", "{}", "N{}X"}, 300, 900)), Content::categories);
  const Table table = table_of({cells_spelled({"shop {}"}, 7000, 8000)});
  EXPECT_EQ(spellings_in(table.columns[0], all_rows(table), MissingCells()).size(), 7000);
}

TEST(Survey, ThousandsOfClassesMustRepeatAndHaveALimit) {
  const auto classes = [](int count, int rows) {
    const Table table = table_of({cells_spelled({"kind {}"}, count, rows)});
    return learn_all_as_targets(table, Task::classification).classes.size();
  };
  EXPECT_EQ(classes(4500, 9000), 4500);
  EXPECT_THAT([&] { classes(4500, 5000); }, fails_with("too many to be classes"));
  EXPECT_THAT([&] { classes(20'001, 41'000); }, fails_with("over 20,000 different values"));
}

TEST(Survey, UnitsAreStoredAndReadCellByCell) {
  Cells target = cells_spelled({"{} kg"});
  target[0] = "y";
  const Table table = table_of({cells_spelled({"{}00 €"}), target});
  const Encoding learned =
      learn_columns(learn_target(table, {.columns = {"y"}}), table, all_rows(table)).encoding;
  const Encoding encoding = encoding_from_json(encoding_to_json(learned));
  EXPECT_EQ(encoding, learned);
  EXPECT_EQ(encoding.targets[0].unit, "kg");
  const CellReader reader(encoding);
  for (const char* cell : {"2500", "2500 €", "2.500 €", "€2,500.00", "EUR 2.5k"}) {
    EXPECT_EQ(reader.value(0, cell), 2500) << cell;
  }
  EXPECT_THAT([&] { return reader.value(0, "$25"); }, fails_with("is not an amount in \"€\""));
  EXPECT_THAT([&] { return reader.value(0, "25.000 €"); }, fails_with("decimal comma"));
}

}  // namespace
}  // namespace dubito
