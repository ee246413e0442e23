// fit with --net FILE.onnx.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/shape.h"
#include "onnx/exported.h"
#include "onnx/onnx_bytes.h"
#include "posterior/contents.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/npz_bytes.h"
#include "support/picture_bytes.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;

class Import : public Commands {
 protected:
  /// It keeps the trained weights.
  FitCommand as_trained(const std::filesystem::path& data, const std::filesystem::path& network) {
    return {.data = {data},
            .output = model_,
            .network = network.string(),
            .method = "map",
            .options = {.steps = 0, .threads = 1}};
  }

  /// Rows whose labels are 0, 1 and 2, and which ONNX Runtime has answered.
  std::filesystem::path three_rows(const Tensor& x) {
    const std::span<const float> values = x.values<float>();
    const std::string numbers = raw_bytes(std::vector(values.begin(), values.end()));
    return folder_.write("rows.npz", npz_bytes({{"x", npy_bytes("<f4", x.shape(), numbers)},
                                                {"y", npy_doubles({3}, {0, 1, 2})}}));
  }

  FitCommand table_import(const std::string& table, const OnnxBytes& network) {
    FitCommand command =
        as_trained(folder_.write("train.csv", table), folder_.write("net.onnx", network.bytes()));
    command.targets = {"y"};
    return command;
  }

  /// y = 2 a + b / 100, give or take 1, by a network that knows so.
  FitCommand linear_fit() {
    std::string table = "a,b,y\n";
    for (int i = 0; i < 200; ++i) {
      table += fmt::format("{},{},{}\n", i % 20, 100 * (i % 7),
                           2 * (i % 20) + i % 7 + (i / 20 % 2 == 0 ? 1 : -1));
    }
    return table_import(
        table, OnnxBytes({0, 2}).floats("W", {2, 1}, {2, 0.01F}).node("MatMul", {"x", "W"}));
  }

  /// Output 0 is high for "low", where a is below 100, and output 1 for "high".
  FitCommand threshold_fit() {
    std::string table = "a,y\n";
    for (int a = 50; a < 150; ++a) table += fmt::format("{},{}\n", a, a < 100 ? "low" : "high");
    return table_import(table,
                        OnnxBytes({0, 1}).floats("W", {1, 2}, {-1, 1}).node("MatMul", {"x", "W"}));
  }
};

TEST_F(Import, ServesWhatOnnxRuntimeDoesFromTheSavedFile) {
  const std::filesystem::path rows = three_rows(with_channels_last(exported_inputs({3, 7, 9})));
  const std::vector<double> logits = exported_answers("mobile");
  for (const Index layers : {every_layer, Index{1}}) {
    FitCommand command = as_trained(rows, exported("mobile_dynamo.onnx"));
    command.import.random_layers = layers;
    output_of(command);
    const Table table = predict(query_at(rows));
    for (Index i = 0; i < 12; ++i) {
      double total = 0;
      for (Index k = 0; k < 4; ++k) total += std::exp(logits[i / 4 * 4 + k] - logits[i]);
      EXPECT_NEAR(number_at(table, fmt::format("p_{}", i % 4), i / 4), 1 / total, 1e-4);
    }
  }
}

TEST_F(Import, StoresFrozenLayersOnce) {
  FitCommand command =
      as_trained(three_rows(exported_inputs({1, 28, 28})), exported("lenet5_dynamo.onnx"));
  command.import.random_layers = 1;
  command.method = "laplace";
  output_of(command);
  const Posterior posterior = Posterior::load(model_);
  Index stored = 0;
  for (const auto& [name, draws] : PosteriorContents::of(posterior).table)
    stored += draws.rows(0, 1).size();
  EXPECT_EQ(stored, 7 * 10 + 10);
  EXPECT_GT(number_at(predict(query_at(command.data.path)), "mutual_information", 0), 0);
}

TEST_F(Import, GivesDropoutWithNoTrainingOrSaysHowToExport) {
  const std::filesystem::path rows = three_rows(exported_inputs({5}));
  FitCommand command = as_trained(rows, exported("mlp_dropout_torchscript.onnx"));
  command.method = "dropout";
  output_of(command);
  Query query = query_at(rows);
  EXPECT_GT(number_at(predict(query), "mutual_information", 0), 0.01);
  query.draws.deterministic = true;
  EXPECT_NEAR(number_at(predict(query), "p_1", 2), exported_answers("mlp")[7], 1e-4);

  command.network = exported("mlp_torchscript.onnx").string();
  EXPECT_THAT([&] { output_of(command); }, fails_with("call train() on each Dropout module"));
}

TEST_F(Import, FeedsATablesOwnNumbersHoweverFarOut) {
  output_of(linear_fit());
  EXPECT_EQ(warnings_, "");
  const Table table = predict(query("a,b\n3,100\n5000,0\n-70,-1e5\n"));
  EXPECT_NEAR(number_at(table, "mean", 0), 7, 1e-4);
  EXPECT_NEAR(number_at(table, "mean", 1), 10'000, 0.1);
  EXPECT_NEAR(number_at(table, "mean", 2), -1'140, 0.01);
  EXPECT_NEAR(number_at(table, "std", 0), 1, 1e-3);
}

TEST_F(Import, FeedsATablesNumbersBitForBit) {
  const std::string rows = "a,y\n0.001,1.5\n3,2.5\n-2e4,3.5\n7e8,4.5\n11,5.5\n";
  output_of(table_import(rows, OnnxBytes({0, 1})
                                   .floats("codes", {4}, {0.001F, 3, -2e4F, 7e8F})
                                   .floats("W", {4, 1}, {1, 2, 3, 4})
                                   .node("Equal", {"x", "codes"})
                                   .node("Cast", {"Equal"}, {{"to", std::vector<Index>{1}}})
                                   .node("MatMul", {"Cast", "W"})));
  const Table table = predict(query(rows));
  for (Index i = 0; i < 5; ++i) EXPECT_NEAR(number_at(table, "mean", i), (i + 1) % 5, 1e-5);
}

TEST_F(Import, ScalesPicturesOfAnyDepthUnlessItTakesBytes) {
  std::filesystem::create_directories(folder_ / "all/a");
  std::filesystem::create_directories(folder_ / "all/b");
  folder_.write("all/a/0.png", png_bytes(1, 1, {51}));
  folder_.write("all/b/0.png", png_bytes(1, 1, {204, 204}, {.depth = 16}));
  for (const bool takes_bytes : {false, true}) {
    const OnnxBytes network = OnnxBytes({0, 1}, 20, takes_bytes ? 2 : 1)
                                  .floats("W", {1, 1}, {takes_bytes ? 1.0F / 255 : 1})
                                  .node("Cast", {"x"}, {{"to", std::vector<Index>{1}}})
                                  .node("MatMul", {"Cast", "W"});
    output_of(as_trained(folder_ / "all", folder_.write("net.onnx", network.bytes())));
    const Table table = predict(query_at(folder_ / "all"));
    EXPECT_NEAR(number_at(table, "p_b", 0), 1 / (1 + std::exp(-0.2)), 1e-5);
    EXPECT_NEAR(number_at(table, "p_b", 1), 1 / (1 + std::exp(-0.8)), 1e-5);
  }
}

TEST_F(Import, GivesDrawsAsTheFileHasItsWeights) {
  FitCommand command = linear_fit();
  folder_.write("net.onnx", OnnxBytes({0, 2})
                                .floats("W", {1, 2}, {2, 0.01F})
                                .node("Gemm", {"x", "W"}, {{"transB", std::vector<Index>{1}}})
                                .bytes());
  output_of(command);
  const Tensor draws = Posterior::load(model_).sample("W");
  EXPECT_EQ(draws.shape(), (Shape{1, 1, 2}));
  EXPECT_NEAR(draws[1], 0.01, 1e-8);
}

class SlowImport : public Import {
 protected:
  /// y = 500 + 30 a - 20 b, give or take 1, which is far from what a random last layer gives.
  FitCommand untrained_fit(const std::vector<float>& first_layer, const std::string& method) {
    std::string table = "a,b,y\n";
    for (int i = 0; i < 200; ++i) {
      table +=
          fmt::format("{},{},{}\n", i % 20 - 10, i % 7 - 3,
                      500 + 30 * (i % 20 - 10) - 20 * (i % 7 - 3) + (i / 20 % 2 == 0 ? 1 : -1));
    }
    FitCommand command = table_import(table, OnnxBytes({0, 2})
                                                 .floats("V", {2, 2}, first_layer)
                                                 .floats("W", {2, 1}, {0.3F, -0.6F})
                                                 .floats("b", {1}, {0.1F})
                                                 .node("MatMul", {"x", "V"})
                                                 .node("Gemm", {"MatMul", "W", "b"}));
    command.method = method;
    command.options.steps.reset();
    return command;
  }

  double mean_at_a_new_row() { return number_at(predict(query("a,b\n4,-2\n")), "mean", 0); }
};

TEST_F(SlowImport, LearnsANewHeadOnTrainedFeatures) {
  for (const char* method : {"recast-adaptive", "laplace"}) {
    for (const Index layers : {every_layer, Index{1}}) {
      FitCommand command = untrained_fit({3, 2, -4, 5}, method);
      command.import.random_layers = layers;
      output_of(command);
      EXPECT_NEAR(mean_at_a_new_row(), 660, 1) << method;
    }
  }
}

TEST_F(SlowImport, LearnsANetworkThatWasNeverTrainedUnlessGivenAWidth) {
  FitCommand command = untrained_fit({0.6F, 0.2F, -0.4F, 0.5F}, "recast-adaptive");
  output_of(command);
  EXPECT_NEAR(mean_at_a_new_row(), 660, 1);
  command.import = {.input_scaling = InputScaling::none, .prior_width = 0.01};
  output_of(command);
  EXPECT_LT(mean_at_a_new_row(), 10);
}

TEST_F(Import, ComputesInDoubleWhereTheFileDoes) {
  const OnnxBytes network = OnnxBytes({0, 1})
                                .floats("start", {1}, {1.7e9F})
                                .floats("W", {1, 1}, {1})
                                .node("Cast", {"x"}, {{"to", std::vector<Index>{11}}})
                                .node("Sub", {"Cast", "start"})
                                .node("MatMul", {"Sub", "W"});
  output_of(table_import("time,y\n1700000001,1\n1700000200,200\n1700000440,440\n", network));
  EXPECT_NEAR(number_at(predict(query("time\n1700000037\n")), "mean", 0), 37, 1e-6);
}

TEST_F(Import, ScalesInputsAndTargetsAsTold) {
  FitCommand command = linear_fit();
  command.import = {
      .input_mean = {1, 100}, .input_std = {4}, .target_mean = {3}, .target_std = {4}};
  output_of(command);
  EXPECT_EQ(warnings_, "");
  EXPECT_NEAR(number_at(predict(query("a,b\n3,500\n")), "mean", 0), 11, 1e-4);
}

TEST_F(Import, WarnsOfAWrongScaleAndNamesTheRightOne) {
  FitCommand command = linear_fit();
  command.import.input_scaling = InputScaling::unit;
  output_of(command);
  EXPECT_THAT(warnings_, HasSubstr("but RMSE 1 with --input-scaling none."));

  command = threshold_fit();
  command.import.input_scaling = InputScaling::none;
  output_of(command);
  EXPECT_THAT(warnings_, HasSubstr("accuracy 50.0% on 100 training rows, but accuracy 100.0% with "
                                   "--input-scaling standard --classes low,high."));
  command.import = {.input_scaling = InputScaling::standard, .classes = {"low", "high"}};
  output_of(command);
  EXPECT_EQ(warnings_, "");
  EXPECT_EQ(evaluate(query_at(command.data.path))["accuracy"], 1);
}

TEST_F(Import, FindsTheScaleAndTheOrderOfTheClassesIfNoFlagGivesThem) {
  const FitCommand command = threshold_fit();
  EXPECT_THAT(output_of(command), HasSubstr("--input-scaling standard --classes low,high"));
  EXPECT_EQ(warnings_, "");
  EXPECT_EQ(evaluate(query_at(command.data.path))["accuracy"], 1);
}

TEST_F(Import, WarnsOfANetworkThatKnowsNothing) {
  FitCommand command = threshold_fit();
  folder_.write("net.onnx",
                OnnxBytes({0, 1}).floats("W", {1, 2}, {0, 0}).node("MatMul", {"x", "W"}).bytes());
  output_of(command);
  EXPECT_THAT(warnings_, HasSubstr("little or no better than chance"));
}

TEST_F(Import, ReadsProbabilitiesHoweverTheyWereMade) {
  FitCommand command = threshold_fit();
  command.import.input_mean = {99.5};
  const auto clipped = [](const std::vector<float>& weights, const std::string& op) {
    return OnnxBytes({0, 1})
        .floats("W", {1, std::ssize(weights)}, weights)
        .node("MatMul", {"x", "W"})
        .node(op, {"MatMul"})
        .node("Clip", {op}, {{"min", 1e-7F}});
  };
  for (const OnnxBytes& network : {clipped({0.5, -0.5}, "Softmax"), clipped({-1}, "Sigmoid")}) {
    folder_.write("net.onnx", network.bytes());
    output_of(command);
    EXPECT_NEAR(number_at(predict(query("a\n101.5\n")), "confidence", 0), 1 / (1 + std::exp(-2)),
                1e-5);
  }
}

TEST_F(Import, FindsTheChannelsOfAnArrayInTheNetworksOwnShape) {
  // Five channels, of which the network gives the first pixel of the second.
  for (const Shape& shape : {Shape{5, 5, 5}, Shape{5, 2, 3}, Shape{5, 6}}) {
    const Index size = element_count(shape);
    std::vector<double> x(3 * size);
    std::iota(x.begin(), x.end(), 0);
    const Shape filters = concatenated({1}, shape);
    std::vector<float> weights(size);
    weights[size / 5] = 1;
    const OnnxBytes network =
        OnnxBytes(concatenated({0}, shape)).floats("W", filters, weights).node("Conv", {"x", "W"});
    const std::filesystem::path rows =
        folder_.write("rows.npz", npz_bytes({{"x", npy_doubles(concatenated({3}, shape), x)},
                                             {"y", npy_doubles({3}, {0.5, 1.5, 2.5})}}));
    FitCommand command = as_trained(rows, folder_.write("net.onnx", network.bytes()));
    command.import.input_mean = {0, -1000, 0, 0, 0};
    output_of(command);
    EXPECT_NEAR(number_at(predict(query_at(rows)), "mean", 0), 1000 + x[size / 5], 1e-2);
  }
}

TEST_F(Import, TakesOneOutputForTheOddsOfTheSecondClass) {
  FitCommand command = threshold_fit();
  const OnnxBytes network = OnnxBytes({0, 1})
                                .floats("W", {1, 1}, {-1})
                                .node("MatMul", {"x", "W"})
                                .node("Sigmoid", {"MatMul"});
  folder_.write("net.onnx", network.bytes());
  command.import.input_mean = {99.5};
  output_of(command);
  EXPECT_NEAR(number_at(predict(query("a\n98.5\n")), "p_low", 0), 1 / (1 + std::exp(-1)), 1e-4);
}

TEST_F(Import, RefusesOptionsThatDoNotSuit) {
  const auto expect = [&](FitCommand command, const ImportOptions& options, const char* text) {
    command.import = options;
    EXPECT_THAT([&] { output_of(command); }, fails_with(text));
  };
  expect(linear_fit(), {.input_mean = {1, 2, 3}}, "has 3 numbers, but the data has 2 inputs");
  expect(linear_fit(), {.input_std = {0}}, "--input-std has 0, but needs positive numbers");
  expect(linear_fit(), {.classes = {"a", "b"}}, "--classes is for classification");
  expect(threshold_fit(), {.target_std = {2}}, "are for regression");
  expect(threshold_fit(), {.classes = {"low", "tall"}},
         "the class \"high\", which --classes lacks");
  expect(threshold_fit(), {.classes = {"low", "low"}}, "names \"low\" twice");
  expect(threshold_fit(), {.classes = {"low"}}, "names 1, but the network has 2 classes");

  FitCommand command = linear_fit();
  command.network = exported("mlp_dynamo.onnx").string();
  expect(command, {},
         "rows of shape [5], but those of the data have shape [2]. The inputs are the columns "
         "\"a\", \"b\"");
  command.network = "mlp:4";
  command.options.steps = 10;
  expect(command, {.input_mean = {1}}, "--input-mean is for an imported network");
}

}  // namespace
}  // namespace dubito
