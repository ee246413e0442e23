#include <gmock/gmock.h>

#include <cmath>

#include "dubito/nn.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

/// Fills data_ with random weights for what a test declares.
class TokenLayers : public ::testing::Test {
 protected:
  using Line = std::vector<double>;

  static constexpr Index row_count = 19;
  static constexpr Index tokens = 5;
  static constexpr Index width = 6;

  void draw_weights() {
    for (const Site& site : model_.sites()) {
      data_[site.name] = Tensor(
          site.value.shape(), uniform_numbers(Key(1).with(site.name), type_of(site.value).size()));
    }
  }

  // The textbook equations, one number at a time.

  [[nodiscard]] Line through(const std::string& layer, const Line& in) const {
    Line out = numbers_of(data_.at("t." + layer + ".bias"));
    const Tensor& weights = data_.at("t." + layer + ".weight");
    for (Index i = 0; i < weights.size(); ++i)
      out[i % out.size()] += in[i / out.size()] * weights[i];
    return out;
  }

  static Line standardised(Line line) {
    const double mean = std::accumulate(line.begin(), line.end(), 0.0) / width;
    for (double& x : line) x -= mean;
    const double variance = std::inner_product(line.begin(), line.end(), line.begin(), 0.0) / width;
    for (double& x : line) x /= std::sqrt(variance + 1e-5);
    return line;
  }

  [[nodiscard]] Line attended(const Line& own, std::span<const Line> seen, Index heads) const {
    const Index share = width / heads;
    const Line query = through("query", standardised(own));
    Line mixed(width);
    Line totals(width);
    for (const Line& other : seen) {
      const Line key = through("key", standardised(other));
      const Line value = through("value", standardised(other));
      for (Index k = 0; k < width; ++k) {
        double score = 0;
        for (Index j = k - k % share; j < k - k % share + share; ++j) score += query[j] * key[j];
        const double weight = std::exp(score / std::sqrt(share));
        mixed[k] += weight * value[k];
        totals[k] += weight;
      }
    }
    std::ranges::transform(mixed, totals, mixed.begin(), std::divides());
    return through("output", mixed);
  }

  [[nodiscard]] Line block_of(Index row, Index length, const nn::Transformer& options) const {
    std::vector<Line> lines(tokens, Line(width));
    for (Index i = 0; i < tokens * width; ++i) {
      const Index token = i / width;
      const Index pair = i % width / 2;
      const double angle = token * std::pow(1e4, -2.0 * pair / width);
      const double code = i % 2 == 0 ? std::sin(angle) : std::cos(angle);
      lines[token][i % width] =
          data_.at("x")[row * tokens * width + i] + (options.adds_positions ? code : 0);
    }
    Line all;
    for (Line line : lines) {
      const Line heard = attended(line, std::span(lines).first(length), options.heads);
      std::ranges::transform(line, heard, line.begin(), std::plus());
      Line hidden = through("expand", standardised(line));
      for (double& x : hidden) x = std::max(x, 0.0);
      std::ranges::transform(line, through("contract", hidden), std::back_inserter(all),
                             std::plus());
    }
    return all;
  }

  Model model_;
  Data data_;
};

TEST_F(TokenLayers, TransformerMatchesThePlainEquations) {
  Line lengths;  // From 0 to too long.
  for (Index row = 0; row < row_count; ++row)
    lengths.push_back(static_cast<double>(row % (tokens + 2)));
  data_["length"] = Tensor({row_count}, lengths);
  data_["x"] =
      Tensor({row_count, tokens, width}, normal_numbers(Key(2), row_count * tokens * width));
  for (const Index heads : {1, 2, 3}) {
    model_ = {};
    const nn::Transformer options{heads, 4 - heads, /*adds_positions=*/heads > 1};
    std::optional<Value> length;
    if (heads < 3) length = model_.input("length");
    const Value y =
        nn::transformer(model_, "t", model_.input("x", {tokens, width}), options, length);
    draw_weights();
    EXPECT_EQ(data_.at("t.expand.weight").shape(), (Shape{width, options.expansion * width}));
    Line expected;
    for (Index row = 0; row < row_count; ++row) {
      const Index seen = length ? std::clamp<Index>(row % (tokens + 2), 1, tokens) : tokens;
      for (const double number : block_of(row, seen, options)) expected.push_back(number);
    }
    EXPECT_THAT(run_graph({y}, data_, row_count)[0],
                testing::Pointwise(testing::DoubleNear(1e-11), expected));
    EXPECT_THAT(run_program(Program<float>::compile_for_one_row({&y, 1}), {y}, data_, row_count)[0],
                testing::Pointwise(testing::DoubleNear(1e-4), expected));
  }
}

TEST_F(TokenLayers, EmbeddingLooksUpItsIdsAndLearnsOnlyThose) {
  const Value y = nn::embedding(model_, "e", model_.input("ids", {3}), {.entries = 4, .width = 2});
  ASSERT_EQ(y.shape(), (Shape{3, 2}));
  data_["e.weight"] = Tensor({4, 2}, Line{0, 1, 10, 11, 20, 21, 30, 31});
  data_["ids"] = Tensor({2, 3}, Line{3, 0, 3, 1, 3, 0});
  const Value slope = gradients(sum_rows(sum(y)), {&model_.sites()[0].value, 1})[0];
  EXPECT_EQ(
      run_graph({y, slope}, data_, 2),
      (std::vector<Line>{{30, 31, 0, 1, 30, 31, 10, 11, 30, 31, 0, 1}, {2, 2, 1, 1, 0, 0, 3, 3}}));
}

TEST_F(TokenLayers, RefuseSizesThatDoNotFit) {
  const Value flat = model_.input("flat", {width});
  const Value x = model_.input("x", {tokens, width});
  EXPECT_THAT([&] { nn::embedding(model_, "e", flat, {.entries = 0}); },
              fails_with("embedding \"e\": it has 0 entries of width 1"));
  EXPECT_THAT(
      [&] { nn::transformer(model_, "t", flat, {}); },
      fails_with("transformer \"t\": its input has shape [6], but must be [tokens, width]"));
  EXPECT_THAT([&] { nn::transformer(model_, "t", x, {.heads = 4}); },
              fails_with("a width that 4 heads can share"));
  EXPECT_THAT([&] { nn::transformer(model_, "t", x, {.heads = 0}); }, fails_with("0 heads"));
}

}  // namespace
}  // namespace dubito
