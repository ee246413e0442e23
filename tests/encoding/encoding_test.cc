#include "encoding/encoding.h"

#include <gmock/gmock.h>

#include "support/errors.h"

namespace dubito {
namespace {

// Stored files hold this text, so it must be read for ever.
constexpr std::string_view stored_table =
    R"({"columns":[{"centre":0.1,"highest":9.0,"kind":"number","lowest":-1.0,"median":2.0,)"
    R"("missing_indicator":true,"name":"area","scale":3.0},{"categories":["country","town"],)"
    R"("kind":"category","missing_indicator":false,"name":"place"}],"kind":"table",)"
    R"("missing":["-200"],"targets":[{"centre":5.0,"kind":"number","name":"price","scale":2.0}]})";
constexpr std::string_view stored_images =
    R"({"image_shape":[28,28,1],"kind":"images","pixels":{"centre":30.0,"scale":80.0},)"
    R"("targets":[{"classes":["cat","dog"],"kind":"class","name":"label"}]})";
constexpr std::string_view stored_sequences =
    R"({"columns":[{"centre":0.1,"highest":9.0,"kind":"number","lowest":-1.0,"median":2.0,)"
    R"("missing_indicator":true,"name":"x0","scale":3.0}],"kind":"sequences","steps":40,)"
    R"("targets":[{"centre":5.0,"kind":"number","name":"y0","scale":2.0},)"
    R"({"centre":-1.0,"kind":"number","name":"y1","scale":10.0}]})";

Encoding houses() {
  const ColumnEncoding area{.name = "area",
                            .missing_indicator = true,
                            .scaling = {0.1, 3},
                            .median = 2,
                            .lowest = -1,
                            .highest = 9};
  const ColumnEncoding place{
      .name = "place", .kind = ColumnEncoding::Kind::category, .categories = {"country", "town"}};
  return {.columns = {area, place}, .missing = {"-200"}, .targets = {{"price", {5, 2}}}};
}

TEST(EncodingJson, KeepsItsStoredForm) {
  EXPECT_EQ(encoding_to_json(houses()), stored_table);
  EXPECT_EQ(encoding_from_json(stored_table), houses());
  EXPECT_EQ(houses().input_shape(), Shape{4});

  const Encoding images = encoding_from_json(stored_images);
  EXPECT_EQ(images.input_shape(), (Shape{28, 28, 1}));
  EXPECT_EQ(encoding_to_json(images), stored_images);

  const Encoding sequences = encoding_from_json(stored_sequences);
  EXPECT_EQ(sequences.input_shape(), (Shape{40, 2}));
  EXPECT_EQ(sequences.target_shape(), Shape{2});
  EXPECT_EQ(encoding_to_json(sequences), stored_sequences);
}

TEST(EncodingJson, KeepsFormatsAndTheLayout) {
  Encoding encoding = houses();
  encoding.columns[0].format = ColumnEncoding::Format::date;
  encoding.layout = {"id", "price", "area", "place"};
  const std::string json = encoding_to_json(encoding);
  EXPECT_THAT(json, ::testing::HasSubstr(R"("format":"date")"));
  EXPECT_THAT(json, ::testing::HasSubstr(R"("layout":["id","price","area","place"])"));
  EXPECT_EQ(encoding_from_json(json), encoding);
}

TEST(EncodingJson, NumbersSurviveExactly) {
  Encoding encoding = houses();
  for (const double number : {1.0 / 3, 0.1 + 0.2, 5e-324, 1e100, 9007199254740994.0}) {
    encoding.targets[0].scaling = {-number, number};
    EXPECT_EQ(encoding_from_json(encoding_to_json(encoding)), encoding);
  }
}

TEST(EncodingJson, RefusesWhatIsMalformedOrInconsistent) {
  struct Damage {
    std::string_view json, from, to, message;
  };
  for (const Damage& damage : std::initializer_list<Damage>{
           {stored_table, "]}", "]", "not a JSON object"},
           {stored_table, "9.0", "1e999", "not a JSON object"},
           {stored_table, "\"table\"", "\"sounds\"", "unknown kind \"sounds\""},
           {stored_table, "\"median\"", "\"middle\"", "\"median\" is absent"},
           {stored_table, "0.1", "\"0.1\"", "\"centre\" is absent or of the wrong type"},
           {stored_table, "[{", "[7,{", "\"name\" is absent"},
           {stored_table, "3.0", "0", "not positive"},
           {stored_table, "9.0", "1.0", "outside its range"},
           {stored_table, "country", "town", "categories are absent or repeated"},
           {stored_table, "place", "price", "columns are absent or repeated"},
           {stored_table, "\"-200\"", "-200", "other than text"},
           {stored_images, "\"cat\",", "", "classes are too few"},
           {stored_images, "28,28", "28", "three axes"},
           {stored_images, "28,28", "28,2.5", "positive whole number"},
           {stored_images, "28,28", "4000000000,4000000000", "too large"},
           {stored_sequences, "40", "0", "positive whole number"},
           {stored_sequences, "y1", "y0", "targets are absent or repeated"},
       }) {
    std::string json(damage.json);
    json.replace(json.find(damage.from), damage.from.size(), damage.to);
    EXPECT_THAT([&] { encoding_from_json(json); }, fails_with(std::string(damage.message))) << json;
  }
}

TEST(TargetUnits, RescalesLocationAndScaleInDouble) {
  const Tensor half({1, 1}, std::vector{0.5F});
  Encoding encoding = houses();
  encoding.targets[0].scaling = {1e12, 2};
  const Predictive predictive = in_target_units(
      encoding, {"student-t", {{"location", half}, {"scale", half}, {"degrees_of_freedom", half}}});
  EXPECT_EQ(predictive.parameters.at("location")[0], 1e12 + 1);
  EXPECT_EQ(predictive.parameters.at("scale")[0], 1);
  EXPECT_EQ(predictive.parameters.at("degrees_of_freedom")[0], 0.5);
}

TEST(TargetUnits, EachTargetHasItsOwn) {
  const Tensor ones({1, 2, 2}, std::vector(4, 1.0));
  const Predictive predictive = in_target_units(encoding_from_json(stored_sequences),
                                                {"normal", {{"location", ones}, {"scale", ones}}});
  EXPECT_THAT(predictive.parameters.at("location").values<double>(),
              ::testing::ElementsAre(7, 9, 7, 9));
  EXPECT_THAT(predictive.parameters.at("scale").values<double>(),
              ::testing::ElementsAre(2, 10, 2, 10));
}

}  // namespace
}  // namespace dubito
