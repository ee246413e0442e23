// Networks that PyTorch exported, against ONNX Runtime's answers. export_networks.py wrote both.

#include "onnx/exported.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/io/files.h"
#include "core/shape.h"
#include "dubito/error.h"
#include "dubito/ops.h"
#include "graph/executor.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "model/fixed_work.h"
#include "model/weight_layers.h"
#include "onnx/network.h"
#include "ops/families/dropout_point.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;

Value input_for(const Shape& row) { return variable("x", {.shape = row, .per_row = true}); }

/// In float32, as a served model runs.
std::vector<double> outputs_of(const Value& output, const Tensor& x) {
  const std::vector<Index> rows{0, 1, 2};
  const auto program = Program<float>::compile(fuse({&output, 1}), {}, 3);
  const Data data{{"x", x}};
  Executor<float> executor(program, data);
  executor.load(rows);
  executor.run_loaded(Key());
  std::vector<double> outputs;
  for (const Index row : rows) {
    for (Index k = 0; k < type_of(output).size(); ++k) {
      outputs.push_back(executor.output(0)[k * program.lanes + row]);
    }
  }
  return outputs;
}

Index count_of(std::string_view op, const Value& root) {
  return std::ranges::count(topological_order(fuse({&root, 1})), op,
                            [](const Value& value) { return Node::of(value).op->name; });
}

Value frozen(const std::string& name, const Shape& row) {
  const onnx::Network network = onnx::import_file(exported(name + ".onnx"), {.row = row});
  return network.frozen(network.output, input_for(row));
}

struct Export {
  std::string network;
  Shape row;
  std::vector<std::string> ways{"torchscript", "dynamo"};
};

class Exported : public ::testing::TestWithParam<Export> {};

TEST_P(Exported, AgreesWithOnnxRuntimeWhicheverAxisHoldsTheChannels) {
  const auto& [name, row, ways] = GetParam();
  std::vector<Tensor> inputs{exported_inputs(row)};
  if (row.size() == 3) inputs.push_back(with_channels_last(inputs[0]));
  for (const std::string& way : ways) {
    for (const Tensor& x : inputs) {
      EXPECT_THAT(
          outputs_of(frozen(fmt::format("{}_{}", name, way), without_first_axis(x.shape())), x),
          ::testing::Pointwise(::testing::DoubleNear(1e-4), exported_answers(name)))
          << way << " on " << to_string(x.shape());
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    PyTorch, Exported,
    ::testing::Values(
        Export{"mlp", {5}, {"torchscript", "dynamo", "dropout_torchscript", "dropout_dynamo"}},
        Export{"lenet5", {1, 28, 28}, {"torchscript", "dynamo", "one_row"}},
        Export{"resnet", {3, 18, 14}, {"torchscript", "dynamo", "unfolded"}},
        Export{"mobile", {3, 7, 9}}, Export{"activations", {5}}, Export{"windows", {2, 8, 7}}),
    [](const auto& test) { return test.param.network; });

TEST(ExportedGraph, MovesNoActivationAndFusesAsAStockNetworkDoes) {
  const Value lenet = frozen("lenet5_torchscript", {28, 28, 1});
  EXPECT_EQ(count_of("fused_conv2d", lenet), 2);
  EXPECT_EQ(count_of("fused_dense", lenet), 3);
  EXPECT_EQ(count_of("max_pool", lenet) + count_of("transpose", lenet), 0);

  const Value resnet = frozen("resnet_unfolded", {18, 14, 3});
  EXPECT_EQ(count_of("fused_conv2d", resnet), 6);
  EXPECT_EQ(count_of("multiply", resnet) + count_of("transpose", resnet), 0);
}

Model classifier(const std::string& file, const Shape& row, const nn::Import& options = {}) {
  Model model;
  model.random("y",
               Categorical(nn::from_onnx(model, exported(file), model.input("x", row), options)));
  return model;
}

TEST(ExportedGraph, HasSitesThatTheGuidesTakeForLayers) {
  const Model model = classifier("lenet5_dynamo.onnx", {28, 28, 1});
  std::vector<std::string> names;
  for (const WeightLayer& layer : weight_layers(model, {})) {
    EXPECT_TRUE(layer.plain && layer.site->start.trained) << layer.site->name;
    names.push_back(layer.site->name);
  }
  EXPECT_THAT(
      names, ElementsAre("conv1.weight", "conv2.weight", "fc1.weight", "fc2.weight", "fc3.weight"));
  EXPECT_EQ(weight_layers(classifier("mobile_dynamo.onnx", {7, 9, 3}), {}).size(), 7);
}

TEST(ExportedGraph, LeavesOnlyTheLastLayerAndItsDropoutToAFit) {
  const Model model = classifier("mlp_dropout_dynamo.onnx", {5}, {.last_layer_only = true});
  const RemainingModel rest = without_fixed_work(model);
  ASSERT_EQ(rest.model.inputs().size(), 1);
  EXPECT_EQ(rest.model.inputs()[0].shape(), Shape{9});
  ASSERT_EQ(rest.model.sites().size(), 3);

  const std::vector<WeightLayer> layers = weight_layers(rest.model, {});
  ASSERT_EQ(layers.size(), 1);
  EXPECT_EQ(dropout_rate(Node::of(Node::of(layers[0].products[0]).inputs[0])), 0.5);
  EXPECT_EQ(count_of("fused_dense", rest.inputs.begin()->second), 2);
  EXPECT_EQ(count_of("dropout_point", rest.inputs.begin()->second), 0);
}

TEST(ExportedBytes, AreImportedOrRefusedWhateverIsDamaged) {
  const MappedFile file(exported("mobile_dynamo.onnx"));
  const std::vector<std::byte> whole(file.bytes().begin(), file.bytes().end());
  Index refused = 0;
  for (std::size_t at = 0; at < whole.size(); at += 13) {
    std::vector<std::byte> bytes = whole;
    bytes[at] ^= std::byte{1} << (at % 8);
    try {
      onnx::import_bytes(bytes);
    } catch (const InputError&) {
      ++refused;
    }
    if (at + 20 < whole.size()) {
      EXPECT_THROW(onnx::import_bytes(std::span(whole).first(at)), InputError) << at;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace dubito
