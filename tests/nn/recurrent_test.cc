#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "distributions/family.h"
#include "dubito/nn.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "model/guides/dropout_guide.h"
#include "model/weight_layers.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "ops/loops/nodes.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;
using Numbers = std::vector<double>;

constexpr Index rows = 19;
constexpr Index steps = 5;
constexpr Index features = 3;
constexpr Index units = 7;

double logistic(double z) { return 1 / (1 + std::exp(-z)); }

/// The textbook equations, one number at a time.
struct Reference {
  const Data& data;
  bool is_lstm;

  [[nodiscard]] double product(const std::string& layer, const Numbers& in, Index unit) const {
    const Tensor& weights = data.at("r." + layer + ".weight");
    double sum = 0;
    for (Index i = 0; i < std::ssize(in); ++i) sum += in[i] * weights[i * units + unit];
    return sum;
  }

  void advance(const Numbers& x, Numbers& state, Numbers& cell) const {
    const Numbers h = state;
    for (Index j = 0; j < units; ++j) {
      const auto sum = [&](const std::string& gate, double reset = 1) {
        return product(gate + ".input", x, j) + data.at("r." + gate + ".bias")[j] +
               reset * product(gate + ".state", h, j);
      };
      if (is_lstm) {
        cell[j] = logistic(sum("forget_gate")) * cell[j] +
                  logistic(sum("input_gate")) * std::tanh(sum("candidate"));
        state[j] = logistic(sum("output_gate")) * std::tanh(cell[j]);
      } else {
        const double kept = logistic(sum("update_gate"));
        const double fresh = std::tanh(sum("candidate", logistic(sum("reset_gate"))));
        state[j] = kept * h[j] + (1 - kept) * fresh;
      }
    }
  }

  [[nodiscard]] Numbers last_states(bool with_length) const {
    Numbers all;
    for (Index row = 0; row < rows; ++row) {
      Numbers state(units);
      Numbers cell(units);
      const auto length = static_cast<Index>(with_length ? data.at("length")[row] : steps);
      for (Index t = 0; t < std::min(length, steps); ++t) {
        advance(step_of(row, t), state, cell);
      }
      all.insert(all.end(), state.begin(), state.end());
    }
    return all;
  }

  [[nodiscard]] Numbers step_of(Index row, Index t) const {
    const auto step = data.at("x").values<double>().subspan((row * steps + t) * features, features);
    return {step.begin(), step.end()};
  }
};

/// The parameter is true for an LSTM and false for a GRU.
class RecurrentLayer : public ::testing::TestWithParam<bool> {
 protected:
  /// Declares the layer, and fills data_ with weights and rows of every length from 0 to too long.
  Value declare(bool with_length, const Shape& shape = {steps, features}) {
    std::optional<Value> length;
    if (with_length) length = model_.input("length");
    const auto layer = GetParam() ? nn::lstm : nn::gru;
    Value state = layer(model_, "r", model_.input("x", shape), {.units = units}, length);
    for (const Site& site : model_.sites()) {
      data_[site.name] = Tensor(
          site.value.shape(), uniform_numbers(Key(1).with(site.name), type_of(site.value).size()));
    }
    Numbers lengths;
    for (Index row = 0; row < rows; ++row)
      lengths.push_back(static_cast<double>(row % (steps + 2)));
    data_["length"] = Tensor({rows}, lengths);
    data_["x"] = Tensor({rows, steps, features}, normal_numbers(Key(2), rows * steps * features));
    return state;
  }

  Model model_;
  Data data_;
};

TEST_P(RecurrentLayer, MatchesThePlainEquations) {
  for (const bool with_length : {false, true}) {
    model_ = {};
    const Value state = declare(with_length);
    const Numbers expected = Reference{data_, GetParam()}.last_states(with_length);
    EXPECT_THAT(run_graph({state}, data_, rows)[0], Pointwise(DoubleNear(1e-12), expected));
    EXPECT_THAT(run_graph<float>({state}, data_, rows)[0], Pointwise(DoubleNear(1e-5), expected));
  }
}

TEST_P(RecurrentLayer, PaddingChangesNeitherTheStateNorTheGradient) {
  const Value state = declare(/*with_length=*/true);
  std::vector<Value> sites;
  for (const Site& site : model_.sites()) sites.push_back(site.value);
  std::vector<Value> outputs = gradients(sum_rows(sum(square(state))), sites);
  outputs.push_back(state);
  const auto before = run_graph<float>(outputs, data_, rows);

  Numbers x = numbers_of(data_["x"]);
  for (Index i = 0; i < std::ssize(x); ++i) {
    const auto t = static_cast<double>(i / features % steps);
    if (t >= data_["length"][i / features / steps]) x[i] = i % 2 == 0 ? 3e38 : -3e38;
  }
  data_["x"] = Tensor({rows, steps, features}, x);
  EXPECT_EQ(run_graph<float>(outputs, data_, rows), before);
}

TEST_P(RecurrentLayer, EachWeightIsOnePlainLayer) {
  model_.random("y", Normal(sum(declare(/*with_length=*/true)), 1));
  const std::vector<WeightLayer> layers = weight_layers(model_, {});
  EXPECT_EQ(layers.size(), GetParam() ? 8 : 6);
  for (const WeightLayer& layer : layers) {
    EXPECT_TRUE(layer.plain) << layer.site->name;
    EXPECT_TRUE(layer.is_repeated()) << layer.site->name;
  }
}

/// For each weight, the mask that each of its products applies, as [step][row and input].
std::map<std::string, std::vector<Numbers>> masks_of(const Value& output, const Data& data) {
  std::vector<Value> ratios;
  std::vector<std::string> layers;
  for (const Value& value : topological_order({&output, 1})) {
    const Node& product = Node::of(value);
    if (product.op->name != "matmul") continue;
    ratios.push_back(product.inputs[0] / Node::of(product.inputs[0]).inputs[0]);
    layers.push_back(Node::of(product.inputs[1]).attributes.label);
  }
  std::map<std::string, std::vector<Numbers>> masks;
  const std::vector<Numbers> values = run_graph(ratios, data, rows);
  for (std::size_t i = 0; i < values.size(); ++i) {
    // The first state is 0, which hides its mask.
    if (!std::isnan(values[i][0])) masks[layers[i]].push_back(values[i]);
  }
  return masks;
}

// The masks are measured, as what a product is given over what it would be given without dropout.
TEST_P(RecurrentLayer, DropoutKeepsEachMaskAlongTheSequence) {
  model_.random("y", Normal(sum(declare(/*with_length=*/false)), 1));
  const BoundGuide guide = dropout_guide(model_, {}, {.rate = 0.5});
  for (const Purpose purpose : {Purpose::fitting, Purpose::predicting}) {
    const Distribution masked = guided(model_.sites().back(), guide, purpose, {});
    const auto masks = masks_of(unroll_row_loops(Family::parameters_of(masked))[0], data_);
    EXPECT_EQ(masks.size(), GetParam() ? 8 : 6);
    std::set<double> entries;
    for (const auto& [layer, by_step] : masks) {
      ASSERT_GE(by_step.size(), steps - 1) << layer;
      const Numbers& first = by_step.front();
      EXPECT_THAT(by_step, ::testing::Each(first)) << layer;
      entries.insert(first.begin(), first.end());
      const auto second_row = first.begin() + std::ssize(first) / rows;
      const bool rows_share = std::equal(second_row, first.end(), first.begin());
      EXPECT_EQ(rows_share, purpose == Purpose::predicting) << layer;
    }
    EXPECT_EQ(entries, (std::set{0.0, 2.0}));
  }
}

TEST_P(RecurrentLayer, HasAsManyNodesAtAnyLength) {
  const auto nodes_at = [&](Index length) {
    Model model;
    const Value x = model.input("x", {length, features});
    const Value state = (GetParam() ? nn::lstm : nn::gru)(model, "r", x, {.units = units}, {});
    const Value slope = gradients(sum_rows(sum(state)), {&model.sites()[0].value, 1})[0];
    return topological_order({&slope, 1}).size();
  };
  EXPECT_EQ(nodes_at(50'000), nodes_at(steps));
}

TEST_P(RecurrentLayer, StartsByRemembering) {
  declare(/*with_length=*/false);
  const std::string keeper = GetParam() ? "r.forget_gate.bias" : "r.update_gate.bias";
  for (const Site& site : model_.sites()) EXPECT_EQ(site.start.mean, site.name == keeper ? 1 : 0);
}

TEST_P(RecurrentLayer, RefusesWhatIsNoSequence) {
  EXPECT_THAT([&] { declare(false, {4}); }, fails_with("[4], but must be [time, features]"));
  model_ = {};
  const Value x = model_.input("other", {2, 2});
  EXPECT_THAT([&] { nn::gru(model_, "g", x, {}, x); }, fails_with("length has shape [2, 2]"));
}

INSTANTIATE_TEST_SUITE_P(Layers, RecurrentLayer, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Lstm" : "Gru"; });

}  // namespace
}  // namespace dubito
