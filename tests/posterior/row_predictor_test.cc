// Rows that go one at a time, against the same rows in a tile.

#include "posterior/row_predictor.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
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

  const Tensor few_tokens({rows, 9, width}, uniform_numbers(Key(3), rows * 9 * width));
  EXPECT_FALSE(RowPredictor::make(contents, {network(9)})->evaluate({{"x", few_tokens}}, {}));
}

}  // namespace
}  // namespace dubito
