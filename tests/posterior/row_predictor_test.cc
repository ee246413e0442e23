// Rows that go one at a time, against the same rows in a tile.

#include "posterior/row_predictor.h"

#include <gmock/gmock.h>

#include <set>

#include "backend/cpu/kept_program.h"
#include "dubito/ops.h"
#include "ops/families/noise.h"
#include "support/random_graph.h"

namespace dubito {
namespace {

TEST(OneRow, GivesWhatATileDoesForEveryOp) {
  for (const int seed : {0, 1}) {
    const RandomGraph graph{Key(seed)};
    const Posterior posterior = graph.posterior();
    const PosteriorContents& contents = PosteriorContents::of(posterior);
    Data last_row = graph.data();
    for (auto& [name, rows] : last_row) rows = rows.rows(RandomGraph::rows - 1, 1);
    for (const auto& [name, value] : contents.latents) {
      if (row_variables({&value, 1}).empty()) continue;
      const DrawOptions options{.draws = 2, .threads = 1};
      const Tensor tiled =
          evaluate_draws(contents, {&value, 1}, graph.data(), RandomGraph::rows, options)[0];
      const auto alone = RowPredictor::make(contents, {value})->evaluate(last_row, options);
      ASSERT_TRUE(alone);
      EXPECT_THAT(numbers_of(alone->front()),
                  testing::Pointwise(testing::DoubleNear(1e-9),
                                     numbers_of(tiled.rows(RandomGraph::rows - 1, 1))))
          << Node::of(value).op->name;
    }
  }
}

TEST(FewRows, OfALargeNetworkGoOneAtATimeOnAnyThreads) {
  constexpr Index rows = 3;
  constexpr Index tokens = 500;
  constexpr Index width = 250;
  PosteriorContents contents;
  contents.table["w"] = Tensor({2, width, width}, uniform_numbers(Key(1), 2 * width * width));
  const Value w = variable("w", {.shape = {width, width}});
  const auto network = [&](Index length) {
    return mean(softmax(matmul(variable("x", {{length, width}, /*per_row=*/true}), w)), 0);
  };
  const Tensor x({rows, tokens, width}, uniform_numbers(Key(2), rows * tokens * width));
  const auto predictor = RowPredictor::make(contents, {network(tokens)});
  const auto found = predictor->evaluate({{"x", x}}, {.threads = 1});
  ASSERT_TRUE(found);
  ASSERT_EQ(found->front().shape(), (Shape{rows, 2, width}));
  EXPECT_EQ(numbers_of(predictor->evaluate({{"x", x}}, {.threads = 2})->front()),
            numbers_of(found->front()));

  for (const Index draw : {0, 1}) {
    const Tensor weights({width, width}, numbers_of(contents.table["w"].rows(draw, 1)));
    const auto tiled = run_graph({network(tokens)}, {{"x", x}, {"w", weights}}, rows)[0];
    for (Index i = 0; i < rows * width; ++i)
      ASSERT_NEAR(found->front()[(i / width * 2 + draw) * width + i % width], tiled[i], 1e-12);
  }
}

TEST(DrawsInLanes, GiveWhatOneDrawAfterAnotherDoesForEveryOp) {
  std::set<std::string_view> laid_out;
  for (const int seed : {0, 1, 2}) {
    const RandomGraph graph{Key(seed)};
    PosteriorContents contents = PosteriorContents::of(graph.posterior());
    contents.table["gain"] = Tensor({2}, std::vector{1.0, 0.75});
    for (const auto& [name, latent] : contents.latents) {
      const Node& node = Node::of(latent);
      if (!latent.per_row() || node.inputs.empty() || has_noise({&latent, 1})) continue;
      if (std::ranges::any_of(node.inputs, is_in_loop)) continue;
      std::vector<Value> inputs = node.inputs;
      for (Value& input : inputs) input = input * variable("gain", {});
      const Value value = Node::make(*node.op, inputs, node.attributes);
      const auto lanes = DrawLanes<double>::make(contents.table, {&value, 1});
      if (!lanes) continue;
      laid_out.insert(node.op->name);
      const Tensor tiled = evaluate_draws(contents, {&value, 1}, graph.data(), RandomGraph::rows,
                                          {.draws = 2, .threads = 1})[0];
      std::vector<double> found(2 * type_of(value).size());
      DrawLanes<double>::Workspace workspace(*lanes, graph.data());
      lanes->run(workspace, 1, std::array{found.data()});
      EXPECT_THAT(found, testing::Pointwise(testing::NanSensitiveDoubleNear(1e-9),
                                            numbers_of(tiled.rows(1, 1))))
          << node.op->name;
    }
  }
  EXPECT_GT(laid_out.size(), 20);
}

class SmallNetwork : public testing::Test {
 protected:
  static constexpr Index draws = 37;

  Value site(const std::string& name, const Shape& shape) {
    const Shape whole = concatenated({draws}, shape);
    contents_.table[name] = Tensor(whole, uniform_numbers(Key().with(name), element_count(whole)));
    return variable(name, {.shape = shape});
  }

  /// With gates, work that no draw changes, a bias after ReLU, and outputs of every kind.
  std::vector<Value> outputs(const Value& noise = 0) {
    const Value x = tanh(variable("x", {{7}, /*per_row=*/true}));
    const Value first =
        relu(matmul(x, site("w1", {7, 33}) * site("gate", {7, 1})) + site("b1", {33}));
    const Value second = relu(matmul(first + noise, site("w2", {33, 21}))) + site("b2", {21});
    return {matmul(second, site("w3", {21, 3})), exp(site("scale", {})), x, Value(2)};
  }

  static Data rows(Index count) {
    return {{"x", Tensor({count, 7}, uniform_numbers(Key(count), count * 7))}};
  }

  void expect_as_in_tiles(const std::vector<Value>& values, const DrawOptions& options) {
    contents_.latents.insert_or_assign("all", values[0]);
    const auto predictor = RowPredictor::make(contents_, values);
    for (const Index count : {1, 2, 3, 15, 16}) {
      const auto tiled = evaluate_draws(contents_, values, rows(count), count, options);
      const auto found = predictor->evaluate(rows(count), options);
      const auto again = predictor->evaluate(rows(count), options);
      ASSERT_TRUE(found && again);
      for (std::size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(found->at(i).shape(), tiled[i].shape());
        EXPECT_THAT(numbers_of(found->at(i)),
                    testing::Pointwise(testing::DoubleNear(1e-9), numbers_of(tiled[i])));
        EXPECT_EQ(numbers_of(again->at(i)), numbers_of(found->at(i)));
      }
    }
  }

  PosteriorContents contents_;
};

TEST_F(SmallNetwork, GivesFewRowsWhatATileDoes) {
  expect_as_in_tiles(outputs(), {});
  expect_as_in_tiles(outputs(), {.draws = 11, .threads = 2});
}

TEST_F(SmallNetwork, KeepsTheNumbersOfItsNoise) {
  for (const bool per_row : {false, true})
    expect_as_in_tiles(outputs(normal_noise("noise", {{33}, per_row})), {.seed = 5});
}

// These counts take tiles of several widths. Per-row noise shows a tile that is misnumbered.
TEST_F(SmallNetwork, GivesManyRowsTheSameBitsWhateverCameBefore) {
  const std::vector<Value> values = outputs(normal_noise("noise", {{33}, /*per_row=*/true}));
  contents_.latents.insert_or_assign("all", values[0]);
  const auto predictor = RowPredictor::make(contents_, values);
  for (const Index count : {17, 64, 40, 80, 130, 17}) {
    const auto found = predictor->evaluate(rows(count), {.draws = 5, .threads = 2});
    ASSERT_TRUE(found);
    const auto fresh =
        evaluate_draws(contents_, values, rows(count), count, {.draws = 5, .threads = 1});
    for (std::size_t i = 0; i < values.size(); ++i)
      EXPECT_EQ(numbers_of(found->at(i)), numbers_of(fresh[i])) << count;
  }
}

TEST_F(SmallNetwork, KeepsAProgramForEachPrecision) {
  const std::vector<Value> values = outputs();
  for (auto& [name, stored] : contents_.table) {
    const std::vector<double> numbers = numbers_of(stored);
    stored = Tensor(stored.shape(), std::vector<float>(numbers.begin(), numbers.end()));
  }
  const auto predictor = RowPredictor::make(contents_, values);
  for (const Precision precision : {Precision::bfloat16, Precision::float32}) {
    const DrawOptions options{.precision = precision};
    EXPECT_EQ(numbers_of(predictor->evaluate(rows(32), options)->front()),
              numbers_of(evaluate_draws(contents_, values, rows(32), 32, options)[0]));
  }
}

TEST_F(SmallNetwork, GoesARowAtATimeOnlyForTheFewest) {
  const std::vector<Value> values = outputs();
  const KeptProgram<double> single(contents_.table, values, 1);
  const KeptProgram<double> tile(contents_.table, values, 16);
  EXPECT_LT(single.cycles(2, draws), tile.cycles(2, draws));
  EXPECT_GT(single.cycles(15, draws), tile.cycles(15, draws));
  // Only all the draws go in the lanes.
  EXPECT_LT(single.cycles(1, draws), single.cycles(1, draws - 1));
}

}  // namespace
}  // namespace dubito
