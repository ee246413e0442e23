#include "model/log_joint.h"

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/ops.h"
#include "model/guides/mean_field_guide.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

const double log_root_two_pi = std::log(2 * std::numbers::pi) / 2;

Model line() {
  Model model;
  const Value x = model.input("x");
  model.random("y", Normal(x * model.random("w", Normal(0, 1)), 1));
  return model;
}

LogJoint sampled(const Model& model, const Data& data) {
  return log_joint(model, data, point_guide(true));
}

TEST(LogJoint, ScalesTheBatchAndNotThePrior) {
  Data data{{"x", vector_of({1, 2})}, {"y", vector_of({1, 3})}};
  const LogJoint joint = sampled(line(), data);
  data["w"] = scalar(0.5);
  data[LogJoint::row_weight] = scalar(10);
  // -w + 10 * sum of x (y - w x)
  EXPECT_DOUBLE_EQ(run_graph(joint.gradients, data, 2)[0][0], -0.5 + 10 * (0.5 + 4));
  EXPECT_DOUBLE_EQ(run_scalar(joint.global_term, data), -0.125 - log_root_two_pi);
  EXPECT_EQ(joint.rows, 2);
}

TEST(LogJoint, ScalesAndWeighsOnlyTheFactorsOfRows) {
  Model model;
  const Value w = model.random("w", Flat());
  model.input(weight_input);
  model.factor("global", Value(vector_of({3, 4})) * w);
  model.factor("rows", model.input("x") * w);
  model.deterministic("unused", 1000 * w);
  Data data{{"x", vector_of({1, 2})}, {weight_input, vector_of({1, 3})}};
  const LogJoint joint = sampled(model, data);
  data["w"] = scalar(0.5);
  data[LogJoint::row_weight] = scalar(10);
  EXPECT_DOUBLE_EQ(run_graph(joint.gradients, data, 2)[0][0], 7 + 10 * (1 + 6));
  EXPECT_DOUBLE_EQ(run_scalar(joint.deterministics.at("unused"), data), 500);
}

TEST(LogJoint, LeavesOutAMissingOutcome) {
  Data data{{"x", vector_of({1, 5, 2})}, {"y", vector_of({1, std::nan(""), 3})}};
  const LogJoint joint = sampled(line(), data);
  data["w"] = scalar(0.5);
  data[LogJoint::row_weight] = scalar(1);
  EXPECT_DOUBLE_EQ(run_graph(joint.gradients, data, 3)[0][0], -0.5 + 0.5 + 4);
}

TEST(LogJoint, AddsTheJacobianOnlyWhenAsked) {
  Model model;
  model.random("sigma", HalfNormal(1));
  const Data at{{"sigma:log", scalar(0.7)}};
  EXPECT_NEAR(run_scalar(sampled(model, {}).global_term, at) -
                  run_scalar(log_joint(model, Data(), point_guide(false)).global_term, at),
              0.7, 1e-14);
}

TEST(LogJoint, SumsTheKlOverWeightsHoweverTheyAreSplit) {
  for (const Shape& sizes : std::vector<Shape>{{1000}, {1, 999}, {300, 300, 400}}) {
    Model model;
    Data at;
    for (const Index size : sizes) {
      const std::string name = "w" + std::to_string(model.sites().size());
      model.random(name, Normal(0, 1), {size});
      at[name + ":mean"] = vector_of(std::vector(size, 1.0));
      at[name + ":log_scale"] = vector_of(std::vector(size, 0.0));
    }
    EXPECT_NEAR(
        run_scalar(log_joint(model, Data(), mean_field_guide(model, {}, true)).global_term, at),
        -500, 1e-9);
  }
}

TEST(LogJoint, TakesASiteAsGlobalOrPerRowByItsData) {
  Model model;
  model.random("y", Normal(model.random("mu", Normal(0, 1)), 1), {2});
  EXPECT_FALSE(sampled(model, {{"y", vector_of({1, 2})}}).row_term);
  EXPECT_EQ(sampled(model, {{"y", Tensor({3, 2}, std::vector(6, 1.0))}}).rows, 3);
}

TEST(LogJoint, NamesWhatIsWrongWithTheData) {
  const Tensor two = vector_of({1, 2});
  const auto with = [](const Data& data) { return [data] { sampled(line(), data); }; };
  EXPECT_THAT(with({{"y", two}}), fails_with("needs \"x\""));
  EXPECT_THAT(with({{"x", two}}), fails_with("site \"y\" has a value for each row"));
  EXPECT_THAT(with({{"x", two}, {"Y", two}}), fails_with("names \"Y\", which is no input"));
  EXPECT_THAT(with({{"x", two}, {"y", vector_of({1})}}), fails_with("has 1 rows, but \"x\" has 2"));
  EXPECT_THAT(with({{"x", two}, {"y", Tensor({2, 1}, std::vector{1.0, 2.0})}}),
              fails_with("shape [2, 1]"));
  EXPECT_THAT(with({{"x", vector_of({1, std::nan("")})}, {"y", two}}), fails_with("nan in row 1"));
  EXPECT_THAT(with({{"x", Tensor()}, {"y", Tensor()}}), fails_with("no rows"));
  EXPECT_THAT(with({{"x", two}, {"y", two}, {"w", scalar(1)}}), fails_with("nothing to infer"));
}

TEST(LogJoint, ChecksDiscreteSites) {
  Model model;
  model.random("y", Categorical(model.random("logits", Normal(0, 1), {3})));
  EXPECT_THAT([&] { sampled(model, {}); }, fails_with("site \"y\" is discrete"));
  for (const double label : {3.0, -1.0, 0.5}) {
    const Data data{{"y", vector_of({0, label})}};
    EXPECT_THAT([&] { sampled(model, data); }, fails_with("a class from 0 to 2"));
  }
}

TEST(Model, StartsASiteWhereItsPriorIs) {
  Model model;
  const Value height = model.random("height", Normal(170, 20));
  model.random("spread", HalfCauchy(25));
  model.random("other", Normal(height, 1));
  EXPECT_EQ(model.sites()[0].start.mean, 170);
  EXPECT_EQ(model.sites()[1].start.mean, std::log(25));
  EXPECT_EQ(model.sites()[2].start.mean, 0);
}

TEST(Model, RefusesBadDeclarations) {
  Model model = line();
  const Value wide(vector_of({1, 2, 3}));
  EXPECT_THAT([&] { model.input("w"); }, fails_with("already has"));
  EXPECT_THAT([&] { model.random("x", Normal(0, 1)); }, fails_with("already has"));
  EXPECT_THAT([&] { model.input("a:b"); }, fails_with("no colon"));
  EXPECT_THAT([&] { model.random("v", Normal(wide, 1), {1}); }, fails_with("have shape [3]"));

  Model other;
  other.random("v", Normal(model.sites()[0].value, 1));
  EXPECT_THAT([&] { sampled(other, {}); }, fails_with("belongs to another model"));
}

}  // namespace
}  // namespace dubito
