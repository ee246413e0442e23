// What the exported networks do not reach: rarer forms of the ops, and every refusal.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "core/key.h"
#include "core/shape.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "onnx/activation.h"
#include "onnx/initialisers.h"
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
  return onnx::import_bytes(std::as_bytes(std::span(bytes)),
                            row ? std::optional(onnx::Feed{*row}) : std::nullopt);
}

/// For one row that holds 1, 2, 3 and so on.
Numbers answers(const onnx::Network& network, const Shape& row) {
  Numbers x(element_count(row));
  std::iota(x.begin(), x.end(), 1);
  const Value y = network.frozen(network.output, variable("x", {.shape = row, .per_row = true}));
  const Data data{{"x", Tensor(concatenated({1}, row), x)}};
  return onnx::ConstantTensor{compute_draws({&y, 1}, {.data = data})[0]}.doubles();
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
      EXPECT_EQ(onnx::ConstantTensor{compute(stored.transposed(to).plain())}.doubles(),
                Numbers(expected.begin(), expected.end()));
    } while (std::ranges::next_permutation(to).found);
    for (const Shape& other : {Shape{1, 2, 3, 4, 1}, Shape{6, 4}}) {
      EXPECT_EQ(onnx::ConstantTensor{compute(stored.reshaped(other).plain())}.doubles(), numbers);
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

TEST(OnnxOps, PaddingRoundsNoneOfTheOldNumbers) {
  expect_answers(after_identity({0, 1, 2})
                     .integers("p", {0, 1, 0, 0, 0, 1})
                     .floats("v", {}, {-0x1p70F})
                     .node("Pad", {"h", "p", "v"}),
                 {1, 2}, {-0x1p70, -0x1p70, -0x1p70, 1, 2, -0x1p70});
}

/// `model` with its last result cast to floats, and added to the rows 1, 2, 3 of "h".
OnnxBytes added_to_rows(OnnxBytes model, const std::string& result) {
  return model.node("Cast", {result}, {{"to", List{1}}}, "float")
      .node("Add", {"h", "float"}, {}, "y");
}

TEST(OnnxTypes, ConstantsComputeInTheirOwn) {
  const OnnxBytes start = after_identity({0, 3})
                              .integers("a", {-7, 5'000'000'011, 9})
                              .integers("b", {4})
                              .floats("f", {}, {0.5});
  expect_answers(added_to_rows(OnnxBytes(start).node("Mod", {"a", "b"}), "Mod"), {3}, {2, 5, 4});
  expect_answers(
      added_to_rows(OnnxBytes(start).integers("c", {-7, 7, 3}).node("Div", {"c", "b"}), "Div"), {3},
      {0, 3, 3});
  expect_answers(
      OnnxBytes(start).node("Pow", {"f", "b"}).node("Div", {"Pow", "f"}).node("Mul", {"h", "Div"}),
      {3}, {0.125, 0.25, 0.375});
  expect_answers(
      added_to_rows(OnnxBytes(start).node("Pow", {"b", "f"}).node("Pow", {"Pow", "f"}, {}, "root"),
                    "root"),
      {3}, {2, 3, 4});
  expect_refusal(added_to_rows(OnnxBytes(start).node("Mul", {"a", "a"}), "Mul"),
                 "its type of integer cannot hold");
  expect_refusal(added_to_rows(OnnxBytes(start).node("Cast", {"a"}, {{"to", List{6}}}), "Cast"),
                 "it gives 5000000011, which its type");
  expect_refusal(
      added_to_rows(OnnxBytes(start).integers("c", {(Index{1} << 60) + 1}).node("Mod", {"c", "b"}),
                    "Mod"),
      "2^53 or more");
}

TEST(OnnxTypes, AnInfinityMayBeCastIfItIsPassedOver) {
  const OnnxBytes model = after_identity({0, 3})
                              .floats("f", {3}, {0, 1, 8})
                              .integers("small", {7, 7, 7})
                              .floats("one", {}, {1})
                              .node("Log", {"f"})
                              .node("Cast", {"Log"}, {{"to", List{7}}})
                              .node("Less", {"f", "one"})
                              .node("Where", {"Less", "small", "Cast"});
  expect_answers(added_to_rows(model, "Where"), {3}, {8, 2, 5});
}

TEST(OnnxTypes, CastLikeTakesThatOfComputedData) {
  const OnnxBytes start = after_identity({0, 3}).node("Greater", {"h", "h"});
  expect_answers(added_to_rows(OnnxBytes(start).node("CastLike", {"h", "Greater"}), "CastLike"),
                 {3}, {2, 3, 4});
  expect_answers(OnnxBytes(start)
                     .floats("f", {3}, {0.9F, 0.9F, -0.9F})
                     .node("Mul", {"h", "f"})
                     .node("Cast", {"Greater"}, {{"to", List{7}}})
                     .node("CastLike", {"Mul", "Cast"}),
                 {3}, {0, 1, -2});
}

TEST(OnnxTypes, IntegerDataDividesTowardsZeroAndIsNeverSilentlyInexact) {
  const auto of_integers = [](Index factor, Index type) {
    return imported(OnnxBytes({0, 3}, 20, 7)
                        .integers("k", {factor, -factor, factor})
                        .integers("d", {4})
                        .floats("I", {3, 3}, {1, 0, 0, 0, 1, 0, 0, 0, 1})
                        .node("Mul", {"x", "k"})
                        .node("Div", {"Mul", "d"})
                        .node("Cast", {"Div"}, {{"to", List{type}}})
                        .node("Cast", {"Cast"}, {{"to", List{1}}}, "float")
                        .node("Relu", {"float"})
                        .node("Sub", {"Relu", "float"})
                        .node("MatMul", {"Sub", "I"}));
  };
  EXPECT_EQ(answers(of_integers(-5, 7), {3}), (Numbers{1, 0, 3}));
  EXPECT_THAT(answers(of_integers(6'000'000, 7), {3}), ::testing::Each(::testing::IsNan()));
  EXPECT_THAT(answers(of_integers(200, 3), {3}), ::testing::Each(::testing::IsNan()));
  expect_refusal(OnnxBytes({0, 1}, 20, 7)
                     .tensor("W", {1, 1}, 7, OnnxBytes::whole(7, 2))
                     .node("MatMul", {"x", "W"}),
                 "its weights are integers");
}

TEST(OnnxOps, ASqueezeOfOneRowCountsAxesWithoutTheBatch) {
  const OnnxBytes start = after_identity({1, 2, 3})
                              .integers("0", {0})
                              .integers("1", {1})
                              .node("Squeeze", {"h"})
                              .node("Relu", {"Squeeze"});
  expect_answers(OnnxBytes(start).node("ReduceSum", {"Relu", "0"}), {2, 3}, {5, 7, 9});
  expect_answers(OnnxBytes(start).node("ReduceSum", {"Relu", "1"}), {2, 3}, {6, 15});
  expect_answers(OnnxBytes(start).node("ReduceSum", {"Relu"}), {2, 3}, {21});
  expect_answers(
      OnnxBytes(start).node("Unsqueeze", {"Relu", "0"}).node("ReduceSum", {"Unsqueeze", "1"}),
      {2, 3}, {5, 7, 9});
  expect_answers(OnnxBytes(start).node("Add", {"Relu", "h"}).node("ReduceSum", {"Add", "1"}),
                 {2, 3}, {10, 14, 18});
  expect_answers(OnnxBytes(start).node("Gather", {"Relu", "0"}, {{"axis", List{1}}}), {2, 3},
                 {1, 4});
}

TEST(OnnxSources, GetTheirOwnNamesAndLayoutsBack) {
  std::vector<float> numbers(24);
  std::iota(numbers.begin(), numbers.end(), 1);
  const auto first = [&](Index count) {
    return std::vector(numbers.begin(), numbers.begin() + count);
  };
  const onnx::Network network =
      imported(OnnxBytes({0, 2, 2, 4})
                   .floats("0.weight", {2, 2, 1, 2}, first(8))
                   .floats("0.bias", {2}, first(2))
                   .floats("n", {2}, {4, 9})
                   .floats("3.weight", {2, 12}, numbers)
                   .floats("onnx::MatMul_7", {2, 3}, {1, 3, 5, 2, 4, 6})
                   .floats("b", {1, 3}, first(3))
                   .node("Conv", {"x", "0.weight", "0.bias"})
                   .node("BatchNormalization", {"Conv", "n", "n", "n", "n"})
                   .node("Flatten", {"BatchNormalization"})
                   .node("Gemm", {"Flatten", "3.weight"}, {{"transB", List{1}}, {"alpha", 3.0F}})
                   .node("MatMul", {"Gemm", "onnx::MatMul_7"}, {}, "/top/top.1/fc/MatMul")
                   .node("Add", {"/top/top.1/fc/MatMul", "b"}));
  std::map<std::string, Value> sites;
  for (const onnx::WeightLayer& layer : network.layers) {
    sites.emplace(layer.weights_name(), layer.weights);
    if (layer.bias) sites.emplace(layer.bias_name(), *layer.bias);
  }
  // The normalisation multiplies by 2 and 3, so this is 1 more before it.
  sites.at("0.bias") = sites.at("0.bias") + Value(Tensor({2}, Numbers{2, 3}));
  std::map<std::string, Shape> shapes;
  for (const auto& [name, value] : network.as_in_source(sites)) {
    shapes[name] = value.shape();
    Numbers expected(element_count(value.shape()));
    std::iota(expected.begin(), expected.end(), name == "0.bias" ? 2 : 1);
    EXPECT_THAT(onnx::ConstantTensor{compute(value)}.doubles(),
                Pointwise(DoubleNear(1e-5), expected))
        << name;
  }
  EXPECT_EQ(shapes, (std::map<std::string, Shape>{{"0.weight", {2, 2, 1, 2}},
                                                  {"0.bias", {2}},
                                                  {"3.weight", {2, 12}},
                                                  {"top.1.fc.weight", {3, 2}},
                                                  {"b", {1, 3}}}));
}

TEST(OnnxInitialisers, AreToldFromWeightsThatHaveMoved) {
  const auto layer = [](double bound, double drift) {
    Numbers weights(400);
    for (Index i = 0; i < 400; ++i) {
      const double share = static_cast<double>(Key(i).with("weight").bits() % 1'001) / 1'000;
      weights[i] = bound * (2 * share - 1 + (i % 2 == 0 ? drift : -drift));
    }
    return onnx::WeightLayer{.name = "fc", .weights = Tensor({100, 4}, weights)};
  };
  EXPECT_TRUE(onnx::looks_untrained(layer(0.1, 0)));
  EXPECT_TRUE(onnx::looks_untrained(layer(std::sqrt(6.0 / 104), 0)));
  EXPECT_FALSE(onnx::looks_untrained(layer(0.1, 0.05)));
  EXPECT_FALSE(onnx::looks_untrained(layer(0.13, 0)));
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
                     .node("NonZero", {"h"})
                     .node("Unique", {"NonZero"})
                     .node("Unused", {"h"})
                     .node("NonZero", {"Unique"}, {}, "again")
                     .node("Relu", {"again"}, {{"leak", 0.1F}}),
                 "it uses 3 ops that dubito lacks: NonZero, Relu with \"leak\", Unique.");
}

TEST(OnnxRefusals, KeepRowsApart) {
  const OnnxBytes start = after_identity({0, 4}).integers("0", {0});
  expect_refusal(OnnxBytes(start).node("ReduceMean", {"h", "0"}),
                 "in its ReduceMean node \"ReduceMean\", it acts along the batch axis");

  expect_refusal(OnnxBytes(start).floats("c", {2, 1}, {1, 2}).node("Mul", {"h", "c"}),
                 "differs from row to row");
  expect_refusal(OnnxBytes(start)
                     .node("Shape", {"h"})
                     .node("Gather", {"Shape", "0"})
                     .node("Div", {"h", "Gather"}),
                 "with the number of rows");
  expect_refusal(added_to_rows(OnnxBytes(start)
                                   .integers("2", {2})
                                   .node("Shape", {"h"})
                                   .node("Gather", {"Shape", "0"})
                                   .node("Greater", {"Gather", "2"}),
                               "Greater"),
                 "with the number of rows");
}

TEST(OnnxRefusals, FollowTheRowsToWhicheverAxisHoldsThem) {
  const auto expect_rows_along = [](const OnnxBytes& model, const std::string& last, Index axis) {
    expect_refusal(OnnxBytes(model).node("Softmax", {last}, {{"axis", List{axis}}}), "batch axis");
    expect_refusal(OnnxBytes(model).integers("axis", {axis}).node("ReduceSum", {last, "axis"}),
                   "batch axis");
  };
  const OnnxBytes turned = after_identity({0, 4}).node("Transpose", {"h"});
  expect_refusal(turned, "its output has the rows along axis 1, but must have them first");
  expect_answers(OnnxBytes(turned).node("Transpose", {"Transpose"}, {}, "back"), {4}, {1, 2, 3, 4});
  expect_rows_along(turned, "Transpose", 1);
  expect_rows_along(OnnxBytes(turned).integers("s", {2, -1}).node("Reshape", {"Transpose", "s"}),
                    "Reshape", 1);
  expect_rows_along(after_identity({0, 4}).integers("s", {-1, 2}).node("Reshape", {"h", "s"}),
                    "Reshape", 0);
  const OnnxBytes joined =
      after_identity({3, 4}).integers("s", {1, -1}).node("Reshape", {"h", "s"});
  expect_answers(joined, {4}, {1, 2, 3, 4});
  expect_rows_along(joined, "Reshape", 1);
  expect_refusal(OnnxBytes(joined)
                     .floats("W", {12, 1}, std::vector<float>(12, 1))
                     .node("MatMul", {"Reshape", "W"}),
                 "batch axis");
  expect_refusal(after_identity({3, 4}).integers("s", {2, 6}).node("Reshape", {"h", "s"}),
                 "reshapes the batch axis");
}

TEST(OnnxOps, AMultipleOfTheRowsSplitsEachRow) {
  const auto reshaped_to = [](Index times) {
    return after_identity({0, 4})
        .integers("0", {0})
        .integers("times", {times})
        .integers("rest", {-1})
        .node("Shape", {"h"})
        .node("Gather", {"Shape", "0"})
        .node("Mul", {"Gather", "times"})
        .node("Concat", {"Mul", "rest"})
        .node("Reshape", {"h", "Concat"})
        .node("ReduceSum", {"Reshape", "rest"});
  };
  expect_answers(reshaped_to(1), {4}, {10});
  expect_answers(reshaped_to(2), {4}, {3, 7});
}

TEST(OnnxRefusals, NameWhatElseIsWrong) {
  expect_refusal(after_identity({0, 2}, 6), "opset 6");
  expect_refusal(OnnxBytes({0, 2}).node("Relu", {"x"}), "no weights to infer");
  expect_refusal(OnnxBytes({0, 2}).node("MatMul", {"x", "x"}), "rows must stay apart");
  expect_refusal(OnnxBytes({0, 2}).node("MatMul", {"x", "W"}), "\"W\" is not a weight");
  expect_refusal(after_identity({0, 2})
                     .integers("s", {1 << 20, 1 << 15})
                     .node("ConstantOfShape", {"s"})
                     .node("Add", {"h", "ConstantOfShape"}),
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
    return onnx::import_file(scratch.write("model/m.onnx", model(location, offset).bytes()),
                             {.row = {1}});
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
