#include "encoding/rows.h"

#include <gmock/gmock.h>

#include <cmath>

#include "encoding/learn/target.h"
#include "support/errors.h"
#include "support/tables.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class RowEncoding : public ::testing::Test {
 protected:
  EncodedRows encode(const std::vector<Cells>& columns) {
    const Table table = table_of(columns);
    return encoder_.emplace(encoding_, ElementType::float64).encode(table, all_rows(table));
  }

  std::vector<double> features(const std::string& area, const std::string& place) {
    const Tensor tensor = encode({{"area", area}, {"place", place}}).features;
    return {tensor.values<double>().begin(), tensor.values<double>().end()};
  }

  Encoding encoding_{
      .columns = {{.name = "area", .scaling = {10, 2}, .median = 11, .lowest = 5, .highest = 15},
                  {.name = "place",
                   .kind = ColumnEncoding::Kind::category,
                   .categories = {"1", "town"}}},
      .targets = {{"y"}},
      .classes = {"0", "1"}};
  std::optional<RowEncoder> encoder_;
};

TEST_F(RowEncoding, StandardisesAndOneHots) {
  EXPECT_THAT(features("14", "town"), ElementsAre(2, 0, 1));
  EXPECT_THAT(features("10", "1.0"), ElementsAre(0, 1, 0));
  EXPECT_THAT(features("10", "moon"), ElementsAre(0, 0, 0));
}

TEST_F(RowEncoding, CompressesBeyondFourStandardDeviations) {
  EXPECT_EQ(features("18", "town")[0], 4);
  EXPECT_DOUBLE_EQ(features("-16", "town")[0], -(4 + std::log(10)));
  encoding_.columns[0].scaling.scale = 1e-300;
  EXPECT_LT(features("1e100", "town")[0], 1000);
}

TEST_F(RowEncoding, ImputesTheMedianAndSetsTheIndicator) {
  EXPECT_THAT(features("NA", ""), ElementsAre(0.5, 0, 0));
  for (ColumnEncoding& column : encoding_.columns) column.missing_indicator = true;
  EXPECT_THAT(features("NA", "town"), ElementsAre(0.5, 1, 0, 1, 0));
  EXPECT_THAT(features("10", ""), ElementsAre(0, 0, 0, 0, 1));
  EXPECT_EQ(encoder_->warning(), "");
}

TEST_F(RowEncoding, MatchesColumnsByName) {
  EXPECT_EQ(encode({{"note", "?!"}, {"place", "town"}, {"area", "14"}}).features[0], 2);
  EXPECT_THAT(
      [&] {
        encode({{"Area", "1"}, {"place", "town"}});
      },
      fails_with(R"(lacks 1 column that the model needs: "area". Did you mean "Area"?)"));
  EXPECT_THAT([&] { features("big", "town"); }, fails_with("line 2, column \"area\""));
}

TEST_F(RowEncoding, FlagsWhatTrainingNeverSaw) {
  const EncodedRows rows =
      encode({{"area", "5", "15", "16", "", "10"}, {"place", "town", "1", "Town", "town", "towm"}});
  EXPECT_THAT(rows.outside_training, ElementsAre(0, 0, 1, 1, 1));
  const std::string warning = encoder_->warning();
  EXPECT_THAT(warning, HasSubstr("3 of 5 rows lie outside the training data"));
  EXPECT_THAT(warning, HasSubstr(R"("area", 2 rows: line 4 has "16", but training had 5 to 15.)"));
  EXPECT_THAT(warning, HasSubstr(R"("towm", which training never had. Did you mean "town"?)"));
}

TEST_F(RowEncoding, OneCellAtATime) {
  encoding_.columns[0].format = ColumnEncoding::Format::date;
  const CellReader reader(encoding_);
  EXPECT_EQ(reader.value(0, "1970-01-13"), 12);
  EXPECT_TRUE(std::isnan(reader.value(0, "NA")));
  EXPECT_THAT([&] { return reader.value(0, "12"); },
              fails_with(R"(column "area": "12" is not a date)"));
  EXPECT_EQ(reader.value(1, "TOWN"), 1);
  EXPECT_EQ(reader.value(1, "1,0"), 0);
  EXPECT_EQ(reader.value(1, "moon"), -1);
}

TEST_F(RowEncoding, ReadsTargets) {
  const Table table = table_of({{"y", "1.0", "", "None", "0", "2"}});
  EXPECT_THAT(rows_with_target(encoding_, table), ElementsAre(0, 3, 4));
  EXPECT_THAT(read_targets(encoding_, table, std::vector<Index>{0, 3}), ElementsAre(1, 0));
  EXPECT_THAT([&] { read_targets(encoding_, table, std::vector<Index>{4}); },
              fails_with(R"(line 6, column "y": the class "2" was not seen in training)"));
}

}  // namespace
}  // namespace dubito
