// What the exported networks do not reach: rarer forms of the ops, and every refusal.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/shape.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "onnx/activation.h"
#include "onnx/network.h"
#include "onnx/onnx_bytes.h"
#include "ops/compute.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Numbers = std::vector<double>;
using List = std::vector<Index>;

onnx::Network imported(const OnnxBytes& model, const std::optional<Shape>& row = {}) {
  const std::string bytes = model.bytes();
  return onnx::import_bytes(std::as_bytes(std::span(bytes)), row);
}

/// For one row that holds 1, 2, 3 and so on.
Numbers answers(const onnx::Network& network, const Shape& row) {
  Numbers x(element_count(row));
  std::iota(x.begin(), x.end(), 1);
  const Value y = network.frozen(network.output, variable("x", {.shape = row, .per_row = true}));
  const Data data{{"x", Tensor(concatenated({1}, row), x)}};
  return onnx::Known{compute_draws({&y, 1}, {.data = data})[0]}.doubles();
}

void expect_answers(const OnnxBytes& model, const Shape& row, const Numbers& expected) {
  EXPECT_THAT(answers(imported(model, row), row), Pointwise(DoubleNear(1e-6), expected));
}

void expect_refusal(const OnnxBytes& model, const std::string& text) {
  EXPECT_THAT([&] { imported(model); }, fails_with(text));
}

/// Its tensor "h" is the input, having gone through a layer that changes nothing.
OnnxBytes after_identity(const Shape& input, Index opset = 20) {
  const Index width = input.back();
  std::vector<float> identity(width * width);
  for (Index i = 0; i < width; ++i) identity[i * (width + 1)] = 1;
  return OnnxBytes(input, opset)
      .floats("I", {width, width}, identity)
      .node("MatMul", {"x", "I"}, {}, "h");
}

TEST(Activation, TakesEveryOrderOfAxesFromEveryOther) {
  const Shape shape{2, 3, 1, 4};
  Numbers numbers(24);
  std::iota(numbers.begin(), numbers.end(), 0);
  const onnx::Activation plain(Value(Tensor(shape, numbers)));
  onnx::Order from = onnx::plain_order(4);
  do {
    const onnx::Activation stored(plain.in_order(from), from);
    onnx::Order to = onnx::plain_order(4);
    do {
      const List expected = onnx::positions_of(shape, to);
      EXPECT_EQ(onnx::Known{compute(stored.transposed(to).plain())}.doubles(),
                Numbers(expected.begin(), expected.end()));
    } while (std::ranges::next_permutation(to).found);
    for (const Shape& other : {Shape{1, 2, 3, 4, 1}, Shape{6, 4}}) {
      EXPECT_EQ(onnx::Known{compute(stored.reshaped(other).plain())}.doubles(), numbers);
    }
  } while (std::ranges::next_permutation(from).found);
  EXPECT_EQ(onnx::positions_of({2, 3}, {1, 0}), (List{0, 3, 1, 4, 2, 5}));
}

TEST(OnnxOps, GemmScalesItsProductAndItsBias) {
  expect_answers(OnnxBytes({0, 2})
                     .floats("W", {2, 3}, {1, 2, 3, 4, 5, 6})
                     .floats("C", {1, 3}, {1, 0, -1})
                     .node("Gemm", {"x", "W", "C"}, {{"alpha", 2.0F}, {"beta", 10.0F}}),
                 {2}, {28, 24, 20});
}

TEST(OnnxOps, NothingFoldsIntoALayerWhoseOutputHasAnotherUse) {
  const OnnxBytes biased =
      after_identity({0, 2}).floats("b", {2}, {10, 20}).node("Add", {"b", "h"});
  EXPECT_TRUE(imported(biased).layers[0].bias);
  const OnnxBytes reused = OnnxBytes(biased).node("Mul", {"Add", "h"});
  EXPECT_FALSE(imported(reused).layers[0].bias);
  expect_answers(reused, {2}, {11, 44});
}

TEST(OnnxOps, BatchNormalisationOfAnotherAxisIsNotFolded) {
  expect_answers(after_identity({0, 2, 2})
                     .floats("s", {2}, {1, 10})
                     .floats("0", {2}, {0, 0})
                     .floats("1", {2}, {1, 1})
                     .node("BatchNormalization", {"h", "s", "0", "0", "1"}, {{"epsilon", 0.0F}}),
                 {2, 2}, {1, 2, 30, 40});
}

TEST(OnnxOps, AutomaticPaddingPutsTheOddPixelWhereItSays) {
  const auto convolved = [](const std::string& mode) {
    return OnnxBytes({0, 1, 3})
        .floats("W", {1, 1, 2}, {1, 10})
        .node("Conv", {"x", "W"}, {{"auto_pad", mode}});
  };
  expect_answers(convolved("SAME_UPPER"), {1, 3}, {21, 32, 3});
  expect_answers(convolved("SAME_LOWER"), {1, 3}, {10, 21, 32});
  expect_answers(convolved("VALID"), {1, 3}, {21, 32});
}

TEST(OnnxOps, UnevenPaddingNeverWinsAMaximum) {
  expect_answers(after_identity({0, 1, 3})
                     .node("Neg", {"h"})
                     .node("MaxPool", {"Neg"}, {{"kernel_shape", List{2}}, {"pads", List{1, 0}}}),
                 {1, 3}, {-1, -1, -2});
}

TEST(OnnxOps, AnOldSoftmaxSpansEveryLaterAxis) {
  const auto total = [](Index opset) {
    const Numbers y =
        answers(imported(after_identity({0, 2, 3}, opset).node("Softmax", {"h"})), {2, 3});
    return std::accumulate(y.begin(), y.end(), 0.0);
  };
  EXPECT_NEAR(total(11), 1, 1e-12);
  EXPECT_NEAR(total(13), 2, 1e-12);
}

TEST(OnnxOps, SelectAndPadAsNumPyDoes) {
  const OnnxBytes start = after_identity({0, 5});
  expect_answers(OnnxBytes(start)
                     .integers("s", {0, -1})
                     .integers("e", {INT64_MAX, INT64_MIN})
                     .integers("a", {0, 1})
                     .integers("k", {1, -2})
                     .node("Slice", {"h", "s", "e", "a", "k"}),
                 {5}, {5, 3, 1});
  expect_answers(
      OnnxBytes(start).integers("i", {-1, 0, 1}).node("Gather", {"h", "i"}, {{"axis", List{1}}}),
      {5}, {5, 1, 2});
  expect_answers(OnnxBytes(start)
                     .integers("p", {0, 1, 0, -3})
                     .floats("v", {}, {7})
                     .node("Pad", {"h", "p", "v"}),
                 {5}, {7, 1, 2});
}

TEST(OnnxOps, ReduceAndExpandAsTheOldExporterWritesIt) {
  const OnnxBytes start = after_identity({0, 2, 2}).node("GlobalMaxPool", {"h"});
  expect_answers(OnnxBytes(start)
                     .node("Shape", {"h"})
                     .integers("open", {-1, -1, -1})
                     .integers("ones", {1, 1, 1})
                     .node("Equal", {"Shape", "open"})
                     .node("Where", {"Equal", "ones", "Shape"})
                     .node("Expand", {"GlobalMaxPool", "Where"}),
                 {2, 2}, {2, 2, 4, 4});
  expect_answers(OnnxBytes(start)
                     .node("Squeeze", {"GlobalMaxPool"})
                     .integers("a", {-1})
                     .node("ReduceSum", {"Squeeze", "a"}, {{"keepdims", List{0}}}),
                 {2, 2}, {6});
}

TEST(OnnxOps, ModTakesTheSignThatItIsTold) {
  const auto added = [](Index fmod) {
    return after_identity({0, 2})
        .integers("a", {-1, 5})
        .integers("b", {3})
        .node("Mod", {"a", "b"}, {{"fmod", List{fmod}}})
        .node("Add", {"h", "Mod"});
  };
  expect_answers(added(0), {2}, {3, 4});
  expect_answers(added(1), {2}, {0, 4});
}

TEST(OnnxOps, AFinalSquashingLeavesLogits) {
  const OnnxBytes start = after_identity({0, 2});
  EXPECT_TRUE(imported(OnnxBytes(start).node("Softmax", {"h"}).node("Log", {"Softmax"})).logits);
  EXPECT_TRUE(
      imported(OnnxBytes(start).node("Sigmoid", {"h"}).node("Flatten", {"Sigmoid"})).logits);
  EXPECT_FALSE(imported(OnnxBytes(start).node("Sigmoid", {"h"}).node("Neg", {"Sigmoid"})).logits);
}

TEST(OnnxInput, AFlatNetworkReadsAnImageChannelByChannel) {
  expect_answers(after_identity({0, 6}), {1, 3, 2}, {1, 3, 5, 2, 4, 6});
  expect_answers(after_identity({0, 1, 2, 2}), {4}, {1, 2, 3, 4});
  EXPECT_THAT(
      [] {
        imported(after_identity({0, 3, 0, 2}), Shape{2, 2, 1});
      },
      fails_with("takes rows of shape [3, any, 2], but those of the data have shape [2, 2, 1]"));
}

TEST(OnnxTensors, ComeInHalfPrecisionToo) {
  const auto with = [](Index type, const std::vector<std::uint16_t>& bits) {
    return OnnxBytes({0, 1})
        .tensor("W", {1, 2}, type, OnnxBytes::field(9, OnnxBytes::bytes_of(bits)))
        .node("MatMul", {"x", "W"});
  };
  expect_answers(with(10, {0xC100, 0x0200}), {1}, {-2.5, std::ldexp(1, -15)});
  expect_answers(with(16, {0xC020, 0x3F80}), {1}, {-2.5, 1});
  expect_refusal(with(10, {0x7C00, 0}), "weights must be finite");
  expect_refusal(with(10, {0}), "a tensor of shape [1, 2] that holds 1 number");
  expect_refusal(with(8, {0, 0}), "data type 8");
}

TEST(OnnxRefusals, ListEveryUnsupportedOpOnce) {
  expect_refusal(after_identity({0, 2})
                     .node("LSTM", {"h"})
                     .node("Resize", {"LSTM"})
                     .node("Unused", {"h"})
                     .node("LSTM", {"Resize"}, {}, "again")
                     .node("Relu", {"again"}, {{"leak", 0.1F}}),
                 "it uses 3 ops that dubito lacks: LSTM, Relu with \"leak\", Resize.");
}

TEST(OnnxRefusals, KeepRowsApart) {
  const OnnxBytes start = after_identity({0, 4}).integers("0", {0});
  expect_refusal(OnnxBytes(start).node("ReduceMean", {"h", "0"}),
                 "in its ReduceMean node \"ReduceMean\", it acts along the batch axis");
  expect_refusal(OnnxBytes(start).node("Transpose", {"h"}), "along the batch axis");
  expect_refusal(OnnxBytes(start).integers("s", {-1, 2}).node("Reshape", {"h", "s"}),
                 "reshapes the batch axis");
  expect_refusal(OnnxBytes(start).floats("c", {2, 1}, {1, 2}).node("Mul", {"h", "c"}),
                 "differs from row to row");
  expect_refusal(OnnxBytes(start)
                     .node("Shape", {"h"})
                     .node("Gather", {"Shape", "0"})
                     .node("Div", {"h", "Gather"}),
                 "with the number of rows");
}

TEST(OnnxRefusals, TakeNoMultipleOfTheRowsForTheRows) {
  const auto reshaped_to = [](Index times) {
    return after_identity({0, 4})
        .integers("0", {0})
        .integers("times", {times})
        .integers("rest", {-1})
        .node("Shape", {"h"})
        .node("Gather", {"Shape", "0"})
        .node("Mul", {"Gather", "times"})
        .node("Concat", {"Mul", "rest"})
        .node("Reshape", {"h", "Concat"});
  };
  expect_answers(reshaped_to(1), {4}, {1, 2, 3, 4});
  expect_refusal(reshaped_to(2), "with the number of rows");
}

TEST(OnnxRefusals, NameWhatElseIsWrong) {
  expect_refusal(after_identity({0, 2}, 6), "opset 6");
  expect_refusal(OnnxBytes({0, 2}).node("Relu", {"x"}), "no weights to infer");
  expect_refusal(OnnxBytes({0, 2}).node("MatMul", {"x", "x"}), "\"x\" depends on the data");
  expect_refusal(OnnxBytes({0, 2}).node("MatMul", {"x", "W"}), "\"W\" is not a weight");
  expect_refusal(
      after_identity({0, 2}).integers("s", {1 << 20, 1 << 15}).node("ConstantOfShape", {"s"}),
      "far more numbers than the file holds");
  const std::string text = "PK\x03\x04 is how a PyTorch checkpoint starts";
  EXPECT_THAT([&] { onnx::import_bytes(std::as_bytes(std::span(text))); },
              fails_with("it is not an ONNX model"));
}

TEST(OnnxDataFiles, AreReadOnlyFromTheModelsFolder) {
  const ScratchFolder scratch;
  const std::string weights = OnnxBytes::bytes_of<float>({0, 3});
  std::filesystem::create_directory(scratch / "model");
  scratch.write("model/w.data", weights);
  const std::filesystem::path outside = scratch.write("outside.data", weights);
  std::filesystem::create_symlink(outside, scratch / "model/link.data");

  const auto model = [](const std::string& location, const std::string& offset) {
    const auto entry = [](const std::string& key, const std::string& value) {
      return OnnxBytes::field(13, OnnxBytes::field(1, key) + OnnxBytes::field(2, value));
    };
    return OnnxBytes({0, 1})
        .tensor("W", {1, 1}, 1,
                OnnxBytes::whole(14, 1) + entry("location", location) + entry("offset", offset))
        .node("MatMul", {"x", "W"});
  };
  const auto read = [&](const std::string& location, const std::string& offset = "4") {
    return onnx::import_file(scratch.write("model/m.onnx", model(location, offset).bytes()), {1});
  };
  EXPECT_EQ(answers(read("w.data"), {1}), Numbers{3});
  for (const std::string& location :
       std::vector<std::string>{"../outside.data", outside, "link.data"}) {
    EXPECT_THAT([&] { read(location); }, fails_with("outside the model's folder")) << location;
  }
  EXPECT_THAT([&] { read("absent.data"); }, fails_with("is not beside it"));
  EXPECT_THAT([&] { read("w.data", "12"); }, fails_with("is cut short"));
  EXPECT_THAT([&] { read("w.data", "-4"); }, fails_with("as a count of bytes"));
  expect_refusal(model("w.data", "4"), "must be read from a file");
}

}  // namespace
}  // namespace dubito
