// One row with its lines fused, against tiles of many rows that run each op by itself.

#include "ops/line_fusion.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/families/grouped_conv.h"
#include "ops/hard_swish.h"
#include "ops/internal.h"
#include "ops/streamline.h"
#include "support/graphs.h"

namespace dubito {
namespace {

class LineFusion : public ::testing::Test {
 protected:
  static constexpr Index row_count = 3;

  Value input(const Shape& shape, bool per_row = true) {
    const std::string name = "input" + std::to_string(data_.size());
    const Shape whole = per_row ? concatenated({row_count}, shape) : shape;
    data_[name] = Tensor(whole, uniform_numbers(Key().with(name), element_count(whole)));
    return variable(name, {shape, per_row});
  }
  Value weights(const Shape& shape) { return input(shape, false); }

  /// Gives the number of groups that were fused.
  Index expect_as_in_tiles(const std::vector<Value>& outputs) {
    const auto expected = run_graph<double>(outputs, data_, row_count);
    const std::vector<Value> fused = fuse_lines(streamline(fuse(merge_duplicates(outputs))));
    const auto check = [&]<class T>(const Program<T>& program, double error) {
      const auto found = run_program(program, fused, data_, row_count);
      for (std::size_t k = 0; k < outputs.size(); ++k) {
        ASSERT_EQ(found[k].size(), expected[k].size());
        for (std::size_t i = 0; i < found[k].size(); ++i) {
          ASSERT_NEAR(found[k][i], expected[k][i], error * (1 + std::abs(expected[k][i])))
              << "output " << k << ", element " << i;
        }
      }
    };
    check(Program<double>::compile_for_one_row(fused), 1e-12);
    check(Program<float>::compile_for_one_row(fused), 3e-5);
    return std::ranges::count(topological_order(fused), "line_by_line",
                              [](const Value& value) { return Node::of(value).op->name; });
  }

  Value normalised(const Value& x) {
    const Shape line{x.shape().back()};
    const Value centred = x - with_unit_axis(mean(x, -1));
    return centred / sqrt(with_unit_axis(mean(square(centred), -1)) + 1e-5) * weights(line) +
           weights(line);
  }

  Data data_;
};

TEST_F(LineFusion, AHardSwishBecomesOneNodeAndItsLikesDoNot) {
  const Value x = 5 * input({40, 96});
  const std::vector<Value> outputs{hard_swish(x), x * minimum(relu(x * 0.2 + 0.5), 1),
                                   (x + 1) * minimum(relu(x * (1.0 / 6) + 0.5), 1)};
  std::vector<bool> are_fused;
  for (const Value& y : streamline(outputs))
    are_fused.push_back(Node::of(y).op->name == "hard_swish");
  EXPECT_THAT(are_fused, ::testing::ElementsAre(true, false, false));
  expect_as_in_tiles(outputs);
}

// The last block overlaps the one before it, a block is one line, or the value is square.
const std::vector<Shape> shapes_of_lines{{101, 37}, {3, 1'601}, {61, 61}, {5, 23, 31}, {1'601, 2}};

TEST_F(LineFusion, MakesOneNodeOfANormalisationOrAnActivation) {
  for (const Shape& shape : shapes_of_lines) {
    SCOPED_TRACE(to_string(shape));
    const Value x = input(shape);
    // In float32, two numbers that lie close together have no accurate deviation.
    if (shape.back() > 2) {
      EXPECT_EQ(expect_as_in_tiles({normalised(x)}), 1);
    }
    EXPECT_EQ(expect_as_in_tiles({gelu(x + weights({shape.back()}))}), 1);
    EXPECT_EQ(expect_as_in_tiles({softmax(3 * x + input({shape.back()}))}), 1);
  }
}

TEST_F(LineFusion, TellsAColumnFromALineOfTheSameLength) {
  const Value x = input({61, 61});
  const Value totals = sum(tanh(x), -1);
  expect_as_in_tiles({exp(x) * totals});
  expect_as_in_tiles({exp(x) * with_unit_axis(totals)});
  expect_as_in_tiles({exp(x) * with_unit_axis(totals) + totals});
  expect_as_in_tiles({exp(x) * with_unit_axis(sum(tanh(x), 0))});
  const Value shared = input({61});
  expect_as_in_tiles({tanh(x + shared) * with_unit_axis(shared) + input({})});
}

TEST_F(LineFusion, BroadcastsAlongAnyAxis) {
  const Value x = input({16, 16, 16});
  for (const Shape& shape : std::vector<Shape>{
           {16, 1, 1}, {16, 1}, {16, 16}, {16, 1, 16}, {16, 16, 1}, {1, 1, 16}, {16, 16, 16}}) {
    SCOPED_TRACE(to_string(shape));
    expect_as_in_tiles({tanh(exp(x) * sigmoid(input(shape))) + weights(shape)});
  }
  expect_as_in_tiles({tanh(exp(input({71, 1})) * exp(input({53})))});
}

TEST_F(LineFusion, FollowsReshapesThatChangeTheLines) {
  const Value x = input({64, 60});
  expect_as_in_tiles({tanh(reshape(exp(x) + weights({60}), {60, 64}) * weights({64}))});
  expect_as_in_tiles({tanh(reshape(softmax(x), {128, 30}))});
  const Value pairs = sum(tanh(input({64, 2})), -1);
  expect_as_in_tiles({exp(x) * with_unit_axis(pairs)});
  const Value flat = reshape(sum(reshape(tanh(x), {8, 8, 60}), -1), {64, 1});
  expect_as_in_tiles({exp(x) * flat});
}

TEST_F(LineFusion, KeepsWhatIsUsedOutsideAGroup) {
  const Value inner = tanh(exp(input({101, 37})));
  const Value outer = sigmoid(inner * inner);
  expect_as_in_tiles({outer, inner});
  expect_as_in_tiles({outer + exp(matmul(inner, weights({37, 37})) / 8)});
}

TEST_F(LineFusion, TakesMoreOperandsThanAGroupHolds) {
  Value x = input({101, 37});
  for (int i = 0; i < 40; ++i) x = tanh(x + weights({37}));
  expect_as_in_tiles({x});
}

TEST_F(LineFusion, LeavesSmallValuesAlone) {
  EXPECT_EQ(expect_as_in_tiles({normalised(input({7, 9}))}), 0);
}

TEST_F(LineFusion, RunsAttentionAsTilesDo) {
  const Value x = input({67, 48});
  const Value seen = normalised(x);
  const auto heads = [&](const std::vector<Index>& order) {
    const Value all = matmul(seen, weights({48, 48}) / 7) + weights({48});
    return permute(reshape(all, {67, 3, 16}), order);
  };
  const Value scores = matrix_product(heads({1, 0, 2}), heads({1, 2, 0})) / 4 + input({67});
  const Value mixed = permute(matrix_product(softmax(scores), heads({1, 0, 2})), {1, 0, 2});
  const Value y = x + matmul(reshape(mixed, {67, 48}), weights({48, 48}) / 7) + weights({48});
  EXPECT_GE(expect_as_in_tiles({normalised(y)}), 3);
}

TEST_F(LineFusion, RunsAConvolutionalBlockAsTilesDo) {
  const Value stem =
      conv2d(input({27, 25, 3}), weights({3, 3, 3, 19}), {.stride = {2, 2}, .padding = {1, 1}});
  const Value filtered = grouped_conv2d(silu(stem + weights({19})), weights({5, 5, 1, 19}) / 5, 19,
                                        {.padding = {2, 2}});
  const Value wide = gelu(matmul(normalised(filtered), weights({19, 41}) / 4) + weights({41}));
  EXPECT_GE(expect_as_in_tiles({stem + matmul(wide, weights({41, 19}) / 6)}), 3);
}

TEST_F(LineFusion, RunsWithinABranch) {
  const Value x = input({101, 37});
  data_["side"] = Tensor({row_count}, std::vector<double>{1, -1, 1});
  const Value side = variable("side", {.per_row = true});
  EXPECT_EQ(expect_as_in_tiles({choose(side, normalised(x), gelu(x))}), 2);
}

TEST(OneLane, SuitsFewRowsOfManyLinesAndAnyOfALargeNetwork) {
  const auto suits = [](const Shape& shape, Index row_count) {
    const Value y = matmul(variable("x", {shape, true}),
                           variable("w", {.shape = {shape.back(), shape.back()}}));
    return Program<float>::suits_one_lane({&y, 1}, row_count);
  };
  EXPECT_TRUE(suits({64}, 1));
  EXPECT_FALSE(suits({64}, 2));
  EXPECT_TRUE(suits({50, 64}, 2));
  EXPECT_FALSE(suits({50, 64}, 32));
  EXPECT_TRUE(suits({200, 768}, 32));
}

}  // namespace
}  // namespace dubito
