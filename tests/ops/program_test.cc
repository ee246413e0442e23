// The graph layer's passes and executor, which need ops to have anything to run.

#include <gmock/gmock.h>

#include "graph/executor.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/families/noise.h"
#include "ops/gradient.h"
#include "ops/internal.h"
#include "ops/streamline.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using testing::ElementsAre;

Value rows_of(const Shape& shape) { return variable("x", {.shape = shape, .per_row = true}); }

std::vector<std::string_view> work_in(const std::vector<Value>& roots) {
  std::vector<std::string_view> names;
  for (const Value& value : topological_order(roots)) {
    if (!Node::of(value).inputs.empty()) names.push_back(Node::of(value).op->name);
  }
  return names;
}

TEST(RowNoise, DoesNotDependOnTheWidthOfATile) {
  constexpr Index rows = 96;
  const Type type{.shape = {3}, .per_row = true};
  for (const Value& noise :
       {normal_noise("n", type), uniform_noise("u", type), dropout_mask("d", type, 0.5)}) {
    std::map<Index, std::vector<double>> by_lanes;
    for (const Index batch : {16, 32, 48}) {
      const auto program = Program<double>::compile({&noise, 1}, {}, batch);
      Executor<double> executor(program, {});
      const Index lanes = program.lanes;
      for (Index tile = 0; tile < rows / lanes; ++tile) {
        executor.load(std::vector<Index>(lanes), tile);
        executor.run_loaded(Key(1));
        for (Index i = 0; i < 3 * lanes; ++i)
          by_lanes[lanes].push_back(executor.output(0)[i % 3 * lanes + i / 3]);
      }
    }
    ASSERT_EQ(by_lanes.size(), 3);
    EXPECT_EQ(by_lanes[32], by_lanes[16]);
    EXPECT_EQ(by_lanes[48], by_lanes[16]);
    EXPECT_FALSE(
        std::equal(by_lanes[48].begin(), by_lanes[48].begin() + 48, by_lanes[48].begin() + 48));
  }
}

TEST(Fuse, MakesOneNodeOfALayer) {
  const Value bias = variable("b", {.shape = {4}});
  const Value conv = conv2d(rows_of({6, 6, 1}), variable("f", {.shape = {3, 3, 1, 4}}));
  const Value pooled = flatten(max_pool(relu(conv + bias), 2));
  const Value y = relu(matmul(pooled, variable("w", {.shape = {16, 4}})) + bias);
  EXPECT_THAT(work_in(fuse({&y, 1})), ElementsAre("fused_conv2d", "reshape", "fused_dense"));
}

TEST(Fuse, LeavesAValueThatIsUsedTwice) {
  const Value z = matmul(rows_of({3}), variable("w", {.shape = {3, 3}}));
  const Value y = relu(z) * z;
  EXPECT_THAT(work_in(fuse({&y, 1})), ElementsAre("matmul", "relu", "multiply"));
}

TEST(MergeDuplicates, JoinsEqualNodesAndNoOthers) {
  const auto term = [](double shift) { return exp(rows_of({2}) + shift); };
  EXPECT_EQ(work_in(merge_duplicates(std::vector{term(2) * term(2)})).size(), 3);
  EXPECT_EQ(work_in(merge_duplicates(std::vector{term(2) * term(2 + 1e-12)})).size(), 5);
}

TEST(Substitute, InfersTypesAnew) {
  const Value y = exp(variable("w", {.shape = {2}}));
  EXPECT_TRUE(substitute({&y, 1}, {{"w", rows_of({2})}})[0].per_row());
  EXPECT_FALSE(y.per_row());
}

TEST(Program, RunsEachNodeAsSeldomAsItCan) {
  const Value y = sum_rows(tanh(rows_of({})) * exp(variable("w", {}))) + log(Value(2));
  const auto program = Program<float>::compile({&y, 1}, {}, 10);
  std::vector<std::size_t> counts;
  counts.reserve(stage_count);
  for (const auto& stage : program.stages) counts.push_back(stage.size());
  EXPECT_THAT(counts, ElementsAre(2, 1, 1, 2, 1));
}

TEST(Program, FitsItsTilesToTheGraphAndTheBatch) {
  const auto lanes = [](Index outputs, Index rows) {
    const Value y = matmul(rows_of({3}), variable("w", {.shape = {3, outputs}}));
    return Program<float>::compile({&y, 1}, {}, rows).lanes;
  };
  EXPECT_EQ(lanes(1, 1'024), 256);
  EXPECT_EQ(lanes(1, 128), 64);
  EXPECT_EQ(lanes(2, 1'024), 64);
  EXPECT_EQ(lanes(2, 455), 48);  // 25 spare lanes, where 64 would leave 57.
  EXPECT_EQ(lanes(2, 3), 16);
}

TEST(Program, RefusesASumOverRowsThatFeedsRows) {
  const Value x = rows_of({});
  EXPECT_THAT([&] { run_graph({x - sum_rows(x)}); }, fails_with("cannot feed a row"));
}

TEST(Program, ReusesMemoryAlongAChainTooLongForRecursion) {
  Value y = rows_of({});
  for (int i = 0; i < 100'000; ++i) y = -y;
  EXPECT_EQ(Program<float>::compile({&y, 1}, {}, 16).sizes[region::tile], 2 * 16);
}

TEST(Program, LeavesToABranchOnlyWhatNothingElseUses) {
  const Value x = rows_of({});
  const Value shared = tanh(x);
  const Value y = choose(x, exp(sigmoid(shared)), softplus(shared));
  const auto program = Program<float>::compile({&y, 1}, {}, 16);
  std::map<std::optional<bool>, int> counts;  // By the side that runs them.
  for (const auto& stage : program.stages) {
    for (const Instruction<float>& instruction : stage) {
      std::optional<bool> taken_if;
      if (instruction.branch) taken_if = program.branches[*instruction.branch].first.if_positive;
      ++counts[taken_if];
    }
  }
  EXPECT_EQ(counts, (decltype(counts){{std::nullopt, 2}, {true, 2}, {false, 1}}));
}

TEST(Executor, GivesEachRowItsOwnBranchWhateverItsTileTakes) {
  // Tiles take the first side, then the second, and then both.
  std::vector<double> numbers(700);
  for (int i = 0; i < 700; ++i) numbers[i] = i < 256 || (i >= 512 && i % 3 == 0) ? i + 1 : -i;
  const Value x = rows_of({});
  const Value w = variable("w", {});
  const Value y = choose(x, sqrt(x) * w, log(-x) + w);
  const auto found =
      run_graph({y, sum_rows(y)}, {{"x", vector_of(numbers)}, {"w", scalar(3)}}, 700);
  for (double& number : numbers)
    number = number > 0 ? std::sqrt(number) * 3 : std::log(-number) + 3;
  EXPECT_THAT(found[0], testing::Pointwise(testing::DoubleNear(1e-12), numbers));
  EXPECT_NEAR(found[1][0], std::accumulate(numbers.begin(), numbers.end(), 0.0), 1e-8);
}

TEST(Program, ReadsALargeConstantInPlaceOnlyInItsOwnPrecision) {
  const std::vector<double> numbers = uniform_numbers(Key(1), 300);
  const Value y = rows_of({}) * Value(vector_of(numbers)) + variable("w", {});
  EXPECT_EQ(Program<double>::compile({&y, 1}, {}, 1).constants.size(), 1);
  EXPECT_EQ(Program<float>::compile({&y, 1}, {}, 1).constants.size(), 0);
  const Data data{{"x", vector_of({1})}, {"w", scalar(0)}};
  EXPECT_EQ(run_graph<double>({y}, data, 1)[0], numbers);
  EXPECT_THAT(run_graph<float>({y}, data, 1)[0],
              testing::Pointwise(testing::DoubleNear(1e-7), numbers));
}

TEST(Executor, CountsOnlyRealRows) {
  for (const Index rows : {1, 15, 16, 17, 64, 65, 200, 700}) {
    const Data data{{"x", Tensor({rows}, std::vector<float>(rows, 1))}};
    EXPECT_EQ(run_graph<float>({sum_rows(rows_of({}))}, data, rows)[0][0], rows);
  }
}

TEST(Executor, ReusesTheTilesOfARepeatedBatchAndOfNoOther) {
  std::vector<Index> rows(600);
  std::iota(rows.begin(), rows.end(), 0);
  const Data data{{"x", vector_of({rows.begin(), rows.end()})}};
  const Value total = sum_rows(square(rows_of({})) * variable("w", {}));
  const auto program = Program<double>::compile({&total, 1}, {}, 600);
  Executor<double> executor(program, data);
  double weight = 0;
  for (const Index last : {599, 599, 599, 599, 7, 7, 7, 599}) {
    ++weight;
    rows.back() = last;
    executor.bind(0, &weight);
    executor.run(rows, Key());
    EXPECT_EQ(executor.output(0)[0], weight * (598 * 599 * 1197 / 6.0 + last * last));
  }
}

TEST(Executor, WritesOutputsWhereItIsTold) {
  const Value total = sum_rows(rows_of({2}));
  const Value doubled = total * 2;
  const std::vector<Value> outputs{total * 3, doubled, doubled + 1, total, exp(Value(0))};
  const auto program = Program<double>::compile(outputs, {}, 3);
  const Data data{{"x", Tensor({3, 2}, std::vector<double>{1, 2, 3, 4, 5, 6})}};
  Executor<double> executor(program, data);
  std::vector<double> all(9);
  for (int repeat = 0; repeat < 2; ++repeat) {
    executor.run(std::vector<Index>{0, 1, 2}, Key(),
                 std::vector{all.data(), &all[2], &all[4], &all[6], &all[8]});
    EXPECT_THAT(all, ElementsAre(27, 36, 18, 24, 19, 25, 9, 12, 1));
  }
}

TEST(Executor, SharesAWideLayerAmongThreadsWithoutChangingABit) {
  constexpr Index rows = 64;
  constexpr Index size = 451;
  const std::vector<Value> weights{variable("v", {.shape = {3, size}}),
                                   variable("w", {.shape = {size, size}})};
  const Value y = matmul(relu(matmul(rows_of({3}), weights[0])), weights[1]);
  const std::vector<Value> outputs = streamline(gradients(sum_rows(sum(tanh(y))), weights));
  ASSERT_EQ(Program<float>::compile(outputs, {}, rows).shards, 1);

  const Data data{{"x", Tensor({rows, 3}, uniform_numbers(Key(1), rows * 3))},
                  {"v", Tensor({3, size}, uniform_numbers(Key(2), 3 * size))},
                  {"w", Tensor({size, size}, uniform_numbers(Key(3), size * size, -0.1, 0.1))}};
  const auto alone = run_graph<float>(outputs, data, rows, 1);
  EXPECT_EQ(run_graph<float>(outputs, data, rows, 2), alone);
  EXPECT_EQ(run_graph<float>(outputs, data, rows, 3), alone);
}

TEST(Executor, GivesTheSameBitsOnAnyNumberOfThreads) {
  constexpr Index rows = 450;
  const Value w = variable("w", {.shape = {90, 70}});
  const Value objective = sum_rows(sum(tanh(matmul(rows_of({90}), w))));
  const std::vector<Value> outputs = gradients(objective, {&w, 1});
  ASSERT_GT(Program<float>::compile(outputs, {}, rows).shards, 2);

  const Data data{{"x", Tensor({rows, 90}, uniform_numbers(Key(1), rows * 90))},
                  {"w", Tensor({90, 70}, uniform_numbers(Key(2), 90 * 70, -0.1, 0.1))}};
  const auto alone = run_graph<float>(outputs, data, rows, 1);
  EXPECT_EQ(run_graph<float>(outputs, data, rows, 2), alone);
  EXPECT_EQ(run_graph<float>(outputs, data, rows, 5), alone);

  // Every shard counts: the sum over all rows is that over parts too small to shard.
  std::vector<double> parts(alone[0].size());
  for (Index first = 0; first < rows; first += 50) {
    const Data part{{"x", data.at("x").rows(first, 50)}, {"w", data.at("w")}};
    std::ranges::transform(parts, run_graph<float>(outputs, part, 50)[0], parts.begin(),
                           std::plus());
  }
  EXPECT_THAT(alone[0], testing::Pointwise(testing::DoubleNear(1e-3), parts));
}

}  // namespace
}  // namespace dubito
