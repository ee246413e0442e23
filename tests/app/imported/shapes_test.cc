// Imported networks of tokens, of several labels and of a class for each pixel.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "encoding/named_inputs.h"
#include "onnx/onnx_bytes.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/npz_bytes.h"

namespace dubito {
namespace {

class ImportedShapes : public Commands {
 protected:
  using List = std::vector<Index>;

  std::filesystem::path arrays(const Shape& shape, const std::vector<double>& x,
                               const Shape& labels = {}, const std::vector<double>& y = {}) {
    std::map<std::string, std::string> all{{"x", npy_doubles(shape, x)}};
    if (!y.empty()) all["y"] = npy_doubles(labels, y);
    return folder_.write(y.empty() ? "new.npz" : "train.npz", npz_bytes(all));
  }

  void keep_weights(const std::filesystem::path& data, const OnnxBytes& network) {
    output_of(FitCommand{.data = {data},
                         .output = model_,
                         .network = folder_.write("net.onnx", network.bytes()).string(),
                         .method = "map",
                         .options = {.steps = 0, .threads = 1}});
  }

  /// The odds of class 1 are the exponential of the tokens' embeddings, pooled by that op. Only the
  /// last row has no padding.
  void fit_tokens(const std::string& pool, float padding) {
    std::vector<double> ids(6 * 4);
    for (Index row = 0; row < 6; ++row) ids[row * 4] = 1 + row % 2;
    std::fill(ids.end() - 4, ids.end(), 2);
    keep_weights(arrays({6, 4}, ids, {6}, {0, 1, 0, 1, 0, 1}),
                 OnnxBytes({0, 0}, 20, 7)
                     .floats("E", {3, 1}, {padding, -1, 2})
                     .floats("W", {1, 2}, {0, 1})
                     .integers("axis", {1})
                     .node("Gather", {"E", "x"})
                     .node(pool, {"Gather", "axis"}, {{"keepdims", List{0}}})
                     .node("MatMul", {pool, "W"}));
  }

  double log_odds(const Shape& shape, const std::vector<double>& ids) {
    const double p = number_at(predict(query_at(arrays(shape, ids))), "p_1", 0);
    return std::log(p / (1 - p));
  }
};

TEST_F(ImportedShapes, TokensMayHaveAnyLengthIfPaddingChangesNothing) {
  fit_tokens("ReduceSum", 0);
  EXPECT_NEAR(log_odds({1, 2}, {1, 2}), 1, 1e-3);
  EXPECT_NEAR(log_odds({1, 4}, {1, 1, 1, 2}), -1, 1e-3);
  EXPECT_THAT([&] { log_odds({1, 2}, {1, -1}); }, fails_with("-1"));
}

// The maximum hides the padding's effect in every row that has some already.
TEST_F(ImportedShapes, TokensKeepTheirLengthIfPaddingCounts) {
  fit_tokens("ReduceMax", 3);
  EXPECT_NEAR(log_odds({1, 4}, {1, 1, 1, 2}), 2, 1e-3);
  EXPECT_THAT([&] { log_odds({1, 2}, {1, 2}); }, fails_with("takes rows of shape [4]"));
}

TEST_F(ImportedShapes, InputsMustHaveAsManyTokensAsEachOther) {
  std::vector<NamedInput> inputs{{.name = "ids", .shape = {4}}, {.name = "mask", .shape = {4}}};
  for (NamedInput& input : inputs) input.is_padded = true;
  const Data given{{"ids", Tensor({1, 3}, std::vector<float>(3, 1))},
                   {"mask", Tensor({1, 2}, std::vector<float>(2, 1))}};
  EXPECT_THAT([&] { packed_rows(inputs, given, List{0}, ElementType::float32, "X"); },
              fails_with("mask has 2 tokens, but another array has 3"));
}

TEST_F(ImportedShapes, LabelsGetTheProbabilitiesOfAFinalSoftmax) {
  keep_weights(arrays({4, 1}, {-1, 1, -2, 2}, {4, 2}, {1, 0, 1, 1, 0, 0, 0, 1}),
               OnnxBytes({0, 1})
                   .floats("W", {1, 2}, {1, 3})
                   .node("MatMul", {"x", "W"})
                   .node("Softmax", {"MatMul"}));
  const Table table = predict(query_at(arrays({1, 1}, {0.5})));
  EXPECT_NEAR(number_at(table, "p_y1", 0), 1 / (1 + std::exp(-1)), 1e-4);
}

TEST_F(ImportedShapes, LogitsOfASmallerImageAreResizedToTheLabels) {
  std::vector<double> pixels(2 * 16, 1);
  std::fill_n(pixels.begin(), 16, -1);
  std::vector<double> labels(2 * 16, 1);
  std::fill_n(labels.begin(), 16, 0);
  const std::filesystem::path data = arrays({2, 1, 4, 4}, pixels, {2, 4, 4}, labels);
  keep_weights(data, OnnxBytes({0, 1, 4, 4})
                         .floats("W", {2, 1, 2, 2}, {0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5})
                         .node("Conv", {"x", "W"}, {{"strides", List{2, 2}}}));
  EXPECT_NEAR(evaluate(query_at(data)).at("nll").get<double>(), std::log1p(std::exp(-2)), 1e-4);
}

}  // namespace
}  // namespace dubito
