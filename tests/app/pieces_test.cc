#include <gmock/gmock.h>

#include "app/evaluate/trial_text.h"
#include "app/networks/network.h"
#include "app/predict/prediction_table.h"
#include "support/errors.h"
#include "support/outputs.h"
#include "support/predictives.h"

namespace dubito {
namespace {

TEST(Network, NamesRoundTrip) {
  for (const char* name : {"gated:50,50", "mlp:7", "lenet5", "lstm:64", "conv:8:3:pad=1,pool:2"}) {
    EXPECT_EQ(Network::parse(name).name(), name);
  }
}

TEST(Network, RefusesABadName) {
  for (const char* name : {"mlp", "mlp:", "mlp:0", "mlp:5,", "mlp:-5", "gated:5x", "mlp:1000000"}) {
    EXPECT_THAT([&] { Network::parse(name); }, fails_with("layer widths from 1 to")) << name;
  }
  EXPECT_THAT([] { Network::parse("lenet5:3"); }, fails_with("takes no layer widths"));
  EXPECT_THAT([] { Network::parse("lenet"); }, fails_with("Did you mean \"lenet5\"?"));
}

/// The network on images of 12 x 10 x 3, with two classes.
Model on_images(const std::string& network) {
  return build_model({.kind = Encoding::Kind::images,
                      .image_shape = {12, 10, 3},
                      .targets = {{"y"}},
                      .classes = {"a", "b"}},
                     Network::parse(network), {});
}

TEST(LayerList, GivesEachLayerItsShape) {
  const std::vector<std::pair<std::string, Index>> features{
      {"conv:4:3", 10 * 8 * 4},
      {"conv:4:3x5:pad=same", 12 * 10 * 4},
      {"conv:4:3:stride=2:pad=1", 6 * 5 * 4},
      {"conv:4:1x2:pad=2x0:stride=1x2", 16 * 5 * 4},
      {"pool:2", 6 * 5 * 3},
      {"avgpool:3:stride=2:pad=1", 6 * 5 * 3},
      {"conv:7:3, avgpool:all", 7},
      {"pool:all,dense:5,dense:6", 6},
      {"conv:2:3,gru:5", 5}};
  for (const auto& [network, count] : features) {
    const Model model = on_images(network);
    const auto head = std::ranges::find(model.sites(), "target.logits.weight", &Site::name);
    EXPECT_EQ(head->value.shape(), (Shape{count, 2})) << network;
  }
  EXPECT_EQ(on_images("pool:2,conv:4:3").sites()[0].name, "conv2.weight");
}

TEST(LayerList, ReluFollowsUnlessAnotherIsNamed) {
  const std::vector<Layer> layers =
      parse_layers("conv:1:1,pool:2,dense:1:act=tanh,dense:1:act=none");
  EXPECT_EQ(layers[0].activation, &relu);
  EXPECT_EQ(layers[1].activation, nullptr);
  EXPECT_EQ(layers[2].activation, Layer::Activation{&tanh});
  EXPECT_EQ(layers[3].activation, nullptr);
}

TEST(LayerList, AnErrorNamesTheLayer) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"conv:4", "layer 1, \"conv:4\": it takes 2 sizes"},
      {"conv:4:3:2", "it takes 2 sizes"},
      {"conv:4:3:pad=1:2", "it takes 2 sizes"},
      {"conv:4:3,", "layer 2, \"\": a layer is one of"},
      {"conv:4:3,dens:4", "Did you mean \"dense\"?"},
      {"conv:4:3,tanh", "as in dense:64:act=tanh"},
      {"conv:0:3", "\"0\" is not a whole number from 1"},
      {"conv:4:3x", "\"\" is not a whole number"},
      {"conv:4:3:strides=2", "Did you mean \"stride\"?"},
      {"conv:4:3:pad=1:pad=2", "pad is given twice"},
      {"conv:4:2:pad=same", "a window of odd size"},
      {"dense:4:act=rellu", "Did you mean \"relu\"?"},
      {"pool:all:stride=2", "takes no options"},
      {"lstm:4:act=relu", "lstm takes no options"},
      {"pool:4,conv:4:3", "\"conv:4:3\", is given the shape [3, 2, 3]: its 3 x 3 window does not"},
      {"pool:2:pad=2", "shape [12, 10, 3]: max_pool: the padding must be smaller"},
      {"dense:4,pool:2", "layer 2, \"pool:2\", is given the shape [4]: it takes images"},
      {"lstm:4,gru:4", "is given the shape [4]: it takes sequences"}};
  for (const auto& [network, message] : cases) {
    EXPECT_THAT([&text = network] { on_images(text); }, fails_with(message));
  }
}

TEST(PredictionCsv, CellsAreQuotedAndInert) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cat", "cat"},      {"a,\"b\"", R"("a,""b""")"}, {"=1+1", "'=1+1"},
      {"@cmd", "'@cmd"},   {"-1+A1", "'-1+A1"},         {"-1", "-1"},
      {"+", "+"},          {"<=50K", "<=50K"},          {"\x1b[2J", "\\x1b[2J"},
      {"a;=1", "\"a;=1\""}};
  for (const auto& [text, cell] : cases) EXPECT_EQ(csv_cell(text), cell);
}

TEST(PredictionCsv, DigitsResolveTheIntervalAtAnyScale) {
  const Encoding encoding{.targets = {{"y"}}};
  for (const RegressionDraw draw : {RegressionDraw{1.7e9, 0.01}, RegressionDraw{3e-20, 1e-21}}) {
    const Predictive row = normal_row({draw});
    std::ostringstream out;
    const Console console{.out = out, .err = out};
    ResultWriter("", console)
        .add({prediction_table({encoding}, {&row, std::vector<std::uint8_t>{0}})}, 1);
    const Table table = parse_csv(out.str());
    EXPECT_NEAR((number_at(table, "upper", 0) - draw.location) / draw.scale, 1.6449, 1e-3);
  }
}

TEST(TrialJson, AnInfiniteScoreIsNull) {
  const Trial trial{.clean = {.rows = 1, .scores = {{"nll", infinite}, {"rmse", 2}}}};
  EXPECT_EQ(trial_json(trial, {}), "{\"rows\":1,\"nll\":null,\"rmse\":2.0}\n");
}

}  // namespace
}  // namespace dubito
