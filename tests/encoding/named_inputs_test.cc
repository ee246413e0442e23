#include "encoding/named_inputs.h"

#include <gmock/gmock.h>

#include "encoding/encoding.h"
#include "graph/leaves.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

class NamedInputs : public ::testing::Test {
 protected:
  using Row = std::vector<double>;

  [[nodiscard]] Tensor packed(const std::vector<Index>& chosen = {0, 1}) const {
    return packed_rows(inputs_, arrays_, chosen, ElementType::float32, "new.npz");
  }

  /// What a function of the packed row gives for both rows.
  template <class Function>
  [[nodiscard]] Row found_by(const Function& function) const {
    const Value x = variable("x", {.shape = {packed_size(inputs_)}, .per_row = true});
    return run_graph({function(x, inputs_)}, {{"x", packed()}}, 2)[0];
  }

  void expect_refusal(const std::string& name, const Tensor& array, const std::string& message) {
    const Tensor before = std::exchange(arrays_.at(name), array);
    EXPECT_THAT([&] { return packed(); }, fails_with(message));
    arrays_.at(name) = before;
  }

  std::vector<NamedInput> inputs_{{"facts", {2, 1}},
                                  {"ids", {4}, /*holds_integers=*/true, /*is_padded=*/true},
                                  {"mask", {4}, /*holds_integers=*/true, /*is_padded=*/true}};
  Data arrays_{{"facts", Tensor({2, 2, 1}, Row{0.5, 1.5, 2.5, 3.5})},
               {"ids", Tensor({2, 3}, Row{7, 0, 8, 9, 5, 0})},
               {"mask", Tensor({2, 3}, Row{0, 1, 1, 1, 0, 0})}};
};

TEST_F(NamedInputs, LieEndToEndWithZerosAfterTheirTokens) {
  EXPECT_EQ(padded_length(inputs_), 4);
  EXPECT_EQ(packed({1, 0}).shape(), (Shape{2, 10}));
  EXPECT_EQ(numbers_of(packed({1, 0})),
            (Row{2.5, 3.5, 9, 5, 0, 0, 1, 0, 0, 0, 0.5, 1.5, 7, 0, 8, 0, 0, 1, 1, 0}));
  EXPECT_EQ(found_by([](const Value& x, const auto& inputs) { return unpacked(x, inputs, 1); }),
            (Row{7, 0, 8, 0, 9, 5, 0, 0}));
}

TEST_F(NamedInputs, AreRealWhereTheMaskSaysOrElseUpToTheLastZeros) {
  EXPECT_EQ(found_by(real_tokens), (Row{0, 1, 1, 0, 1, 0, 0, 0}));
  EXPECT_EQ(found_by(real_length), (Row{3, 1}));
  inputs_.pop_back();
  EXPECT_EQ(found_by(real_tokens), (Row{1, 1, 1, 0, 1, 1, 0, 0}));
  EXPECT_EQ(found_by(real_length), (Row{3, 2}));
  arrays_.at("ids") = Tensor({2, 1}, Row{0, 0});
  EXPECT_EQ(found_by(real_tokens), (Row{1, 0, 0, 0, 1, 0, 0, 0}));
}

TEST_F(NamedInputs, MayLoseTheirPaddingButNoRealToken) {
  arrays_.at("ids") = Tensor({2, 5}, Row{1, 2, 3, 4, 9, 5, 9, 9, 9, 9});
  arrays_.at("mask") = Tensor({2, 5}, Row{1, 1, 1, 1, 0, 1, 0, 0, 0, 0});
  EXPECT_EQ(numbers_of(packed({0})), (Row{0.5, 1.5, 1, 2, 3, 4, 1, 1, 1, 1}));
  expect_refusal("mask", Tensor({2, 5}, Row{1, 0, 0, 0, 0, 1, 1, 1, 1, 1}),
                 "new.npz: row 1 has more than the 4 tokens that the model takes");
}

TEST_F(NamedInputs, AreRefusedByName) {
  expect_refusal("facts", Tensor({2, 1, 1}, Row{1, 2}),
                 "facts has shape [2, 1, 1], but the model takes rows of shape [2, 1].");
  expect_refusal("ids", Tensor({2}, Row{1, 2}), "rows of shape [4], or shorter.");
  expect_refusal("ids", Tensor({2, 1}, Row{1, 2.5}), "ids[1] holds 2.5, but must hold whole");
  expect_refusal("facts", Tensor({2, 2, 1}, Row{1e39, 0, 0, 0}), "but must hold finite");
  arrays_.erase("mask");
  EXPECT_THAT([&] { return packed(); }, fails_with("new.npz has no array \"mask\""));
}

TEST_F(NamedInputs, SurviveAsJsonAsDoACropAndALabelShape) {
  Encoding text{.kind = Encoding::Kind::arrays,
                .targets = {{.name = "y"}},
                .classes = {"a", "b"},
                .inputs = inputs_,
                .tokenizer = "{\"model\": 1}",
                .label_shape = {4}};
  EXPECT_EQ(encoding_from_json(encoding_to_json(text)), text);
  text.inputs[2].shape = {5};
  EXPECT_THAT([&] { encoding_from_json(encoding_to_json(text)); }, fails_with("differ in length"));

  Encoding pictures{.kind = Encoding::Kind::images,
                    .image_shape = {4, 4, 3},
                    .targets = text.targets,
                    .classes = text.classes,
                    .crop = 0.875};
  EXPECT_EQ(encoding_from_json(encoding_to_json(pictures)), pictures);
  pictures.crop = 1.5;
  EXPECT_THAT([&] { encoding_from_json(encoding_to_json(pictures)); }, fails_with("the crop"));
}

}  // namespace
}  // namespace dubito
