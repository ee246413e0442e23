// Transformers, recurrent and segmentation networks against PyTorch's own answers.
// export_architectures.py wrote both.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/io/files.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "onnx/exported.h"
#include "onnx/network.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "ops/line_fusion.h"
#include "ops/streamline.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

struct Architecture {
  std::string name;
  Data (*inputs)();
};

class Architectures : public ::testing::TestWithParam<std::tuple<Architecture, std::string>> {
 protected:
  [[nodiscard]] static std::filesystem::path file() {
    const auto& [architecture, way] = GetParam();
    return exported(fmt::format("{}_{}.onnx", architecture.name, way));
  }

  [[nodiscard]] static auto are_those_of_pytorch() {
    return ::testing::Pointwise(::testing::DoubleNear(1e-4),
                                exported_answers(std::get<0>(GetParam()).name));
  }

  /// In float32 as a served model runs, in a tile and a row at a time.
  static void expect_pytorchs_answers(const onnx::Feed& feed, const Tensor& x) {
    const onnx::Network network = onnx::import_file(file(), feed);
    const Value y = network.frozen(network.output, variable("x", {feed.row, /*per_row=*/true}));
    const std::vector<Value> tiled = streamline(fuse(merge_duplicates({&y, 1})));
    const std::vector<Value> alone = fuse_lines(tiled);
    const Data data{{"x", x}};
    EXPECT_THAT(run_graph<float>(tiled, data, 3)[0], are_those_of_pytorch());
    EXPECT_THAT(run_program(Program<float>::compile_for_one_row(alone), alone, data, 3)[0],
                are_those_of_pytorch());
  }

  const Data arrays_ = std::get<0>(GetParam()).inputs();
};

TEST_P(Architectures, AgreeWithPyTorch) {
  std::vector<NamedInput> inputs = onnx::signature_of(file()).inputs;
  for (NamedInput& input : inputs) input.shape = without_first_axis(arrays_.at(input.name).shape());
  const auto expect_of_packed_rows = [&] {
    expect_pytorchs_answers(
        {{packed_size(inputs)}, inputs},
        packed_rows(inputs, arrays_, std::vector<Index>{0, 1, 2}, ElementType::float32, "rows"));
  };
  expect_of_packed_rows();

  if (inputs[0].shape.size() == 3) {
    SCOPED_TRACE("channels last");
    const Tensor images = with_channels_last(arrays_.at("x"));
    expect_pytorchs_answers({.row = without_first_axis(images.shape())}, images);
  }
  if (arrays_.contains("attention_mask")) {
    SCOPED_TRACE("more padding than at the export");
    for (NamedInput& input : inputs) input = {input.name, {9}, true, /*is_padded=*/true};
    expect_of_packed_rows();
  }
}

TEST_P(Architectures, HaveTheGradientsOfTheirFiniteDifferences) {
  Model model;
  std::map<std::string, Value> inputs;
  for (const auto& [name, rows] : arrays_)
    inputs.emplace(name, model.input(name, without_first_axis(rows.shape())));
  const Value y = nn::from_onnx(model, file(), inputs);

  Data data = arrays_;
  std::vector<Value> sites;
  for (const Site& site : model.sites()) {
    ASSERT_TRUE(site.start.trained) << site.name;
    sites.push_back(site.value);
    data[site.name] = *site.start.trained;
  }
  EXPECT_THAT(run_graph({y}, data, 3)[0], are_those_of_pytorch());

  const Value objective = fuse(std::vector{sum_rows(sum(square(y)))})[0];
  const auto slopes = run_graph(streamline(gradients(objective, sites)), data, 3);
  constexpr double step = 1e-7;
  const auto objective_at = [&](double distance, double& slope) {
    Data moved = data;
    slope = 0;
    for (std::size_t k = 0; const Site& site : model.sites()) {
      std::vector<double> numbers = numbers_of(data.at(site.name));
      const auto direction = uniform_numbers(Key().with(site.name), std::ssize(numbers));
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        numbers[i] += distance * direction[i];
        slope += slopes[k][i] * direction[i];
      }
      moved[site.name] = Tensor(sites[k++].shape(), std::move(numbers));
    }
    return run_graph({objective}, moved, 3)[0][0];
  };
  double slope = 0;
  const double difference = objective_at(step, slope) - objective_at(-step, slope);
  EXPECT_NEAR(slope, difference / (2 * step), 1e-5 * (1 + std::abs(slope)));
}

template <Index... lengths>
Data numbers_shaped() {
  return {{"x", exported_inputs({lengths...})}};
}

Data ids_alone() { return {{"input_ids", exported_tokens().at("input_ids")}}; }

Data signal_and_facts() {
  return {{"signal", exported_inputs({2, 6})}, {"facts", exported_inputs({5})}};
}

INSTANTIATE_TEST_SUITE_P(PyTorch, Architectures,
                         ::testing::Combine(::testing::ValuesIn(std::vector<Architecture>{
                                                {"bert", exported_tokens},
                                                {"distilbert", exported_tokens},
                                                {"encoder", ids_alone},
                                                {"vit", numbers_shaped<3, 12, 12>},
                                                {"dinov2", numbers_shaped<3, 12, 12>},
                                                {"lstm", numbers_shaped<5, 4>},
                                                {"gru", numbers_shaped<5, 4>},
                                                {"unet", numbers_shaped<3, 8, 12>},
                                                {"convnext", numbers_shaped<3, 24, 16>},
                                                {"mobilenet", numbers_shaped<3, 13, 18>},
                                                {"two_inputs", signal_and_facts}}),
                                            ::testing::Values("torchscript", "dynamo")),
                         [](const auto& test) {
                           return std::get<0>(test.param).name + '_' + std::get<1>(test.param);
                         });

TEST(SlowArchitectures, AreImportedOrRefusedWhateverIsDamaged) {
  for (const char* name : {"bert_dynamo", "dinov2_dynamo", "lstm_torchscript", "gru_dynamo",
                           "unet_dynamo", "unet_torchscript"}) {
    const MappedFile file(exported(std::string(name) + ".onnx"));
    std::vector<std::byte> bytes(file.bytes().begin(), file.bytes().end());
    Index refused = 0;
    for (std::size_t at = 0; at < bytes.size(); at += 7) {
      bytes[at] ^= std::byte{1} << (at % 8);
      try {
        onnx::import_bytes(bytes);
      } catch (const InputError&) {
        ++refused;
      }
      bytes[at] = file.bytes()[at];
    }
    EXPECT_GT(refused, 100) << name;
  }
}

TEST(TwoInputs, MustBothBeGivenInTheirShapes) {
  const std::filesystem::path file = exported("two_inputs_dynamo.onnx");
  const auto feeding = [&](const std::vector<NamedInput>& inputs) {
    return [=] { onnx::import_file(file, {{packed_size(inputs)}, inputs}); };
  };
  EXPECT_THAT([&] { onnx::import_file(file, {.row = {17}}); },
              fails_with("it has 2 inputs, so it needs an .npz file"));
  EXPECT_THAT(feeding({{"signal", {2, 6}}}), fails_with("the input \"facts\", which is not given"));
  EXPECT_THAT(feeding({{"signal", {2, 6}}, {"facts", {4}}}),
              fails_with("for its input \"facts\", it takes rows of shape [5]"));
}

}  // namespace
}  // namespace dubito
