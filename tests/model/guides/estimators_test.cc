// The gradient estimators, draw by draw, at parameters that the tests set.

#include <gmock/gmock.h>

#include <numbers>

#include "dubito/ops.h"
#include "model/guides/guide_binding.h"
#include "model/log_joint.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using Numbers = std::vector<double>;

LogJoint joint_of(const Model& model, const Data& data, const Guide& guide = {}) {
  return log_joint(model, data, bind_guide(guide, {}, whole_scope(model, data)));
}

struct Spread {
  double mean = 0;
  double variance = 0;
};

/// Of one element of a global value, over draws of the noise. Unnamed parameters are 0.
Spread spread_of(const Value& value, const LogJoint& joint, Data at, Index draws,
                 Index element = 0) {
  at = joint.completed(at);
  at.emplace(LogJoint::row_weight, scalar(1));
  const auto program = Program<double>::compile({&value, 1}, {}, joint.rows);
  Executor<double> executor(program, at);
  std::vector<Numbers> globals;
  for (const VariableSlot& slot : program.global_variables) {
    globals.push_back(at.contains(slot.name) ? numbers_of(at.at(slot.name))
                                             : Numbers(slot.type.size()));
    executor.bind(std::ssize(globals) - 1, globals.back().data());
  }
  std::vector<Index> rows(joint.rows);
  std::iota(rows.begin(), rows.end(), 0);
  Spread spread;
  for (Index draw = 1; draw <= draws; ++draw) {
    executor.run(rows, Key(draw));
    const double distance = executor.output(0)[element] - spread.mean;
    spread.mean += distance / static_cast<double>(draw);
    spread.variance +=
        distance * distance * (1 - 1 / static_cast<double>(draw)) / static_cast<double>(draws);
  }
  return spread;
}

void expect_silent(const LogJoint& joint, const Data& at) {
  for (const Value& gradient : joint.gradients) {
    EXPECT_LT(spread_of(sum(square(gradient)), joint, at, 50).mean, 1e-16);
  }
  EXPECT_NEAR(spread_of(abs(joint.global_term), joint, at, 50).mean, 0, 1e-8);
}

TEST(PathDerivative, HasNoVarianceAtTheExactPosterior) {
  Model pair;  // Its covariance is [[4, 6], [6, 10]].
  pair.random("b", Normal(1.5 * pair.random("a", Normal(3, 2)), 1));
  expect_silent(joint_of(pair, {}, full_rank()),
                {{"a:mean", scalar(3)},
                 {"a:log_scale", scalar(std::log(2))},
                 {"b:mean", scalar(4.5)},
                 {"a:triangle", vector_of({0, 0, 3 * std::numbers::sqrt2, 0})}});
  // That is also diag(1/4, 2/5) + v v', for v = (sqrt 3.75, sqrt 9.6).
  expect_silent(joint_of(pair, {}, low_rank("*", 1)),
                {{"a:mean", scalar(3)},
                 {"a:log_scale", scalar(std::log(0.25) / 2)},
                 {"b:mean", scalar(4.5)},
                 {"b:log_scale", scalar(std::log(0.4) / 2)},
                 {"a:factor", vector_of({std::sqrt(15), std::sqrt(24)})}});

  Model positive;
  positive.random("s", LogNormal(1, 2));
  for (const Guide& guide : {mean_field(), flow()}) {
    expect_silent(joint_of(positive, {}, guide),
                  {{"s:log:mean", scalar(1)}, {"s:log:log_scale", scalar(std::log(2))}});
  }

  Model heavy;
  heavy.random("t", StudentT(4, 1, 2));
  Model own;
  own.random("t", StudentT(4, learnt(own, "centre"), 2));
  const LogJoint joint = joint_of(heavy, {}, custom("t", own));
  EXPECT_EQ(joint.estimators.at("t"), "path-derivative");
  expect_silent(joint, {{"t:centre", scalar(1)}});
  EXPECT_GT(spread_of(joint.gradients[0], joint, {}, 50).variance, 1e-3);
}

// With no data p integrates to 1, so the mean of p / q does too. It is narrow, to keep p / q small.
TEST(SlowPathDerivative, EachJointGuideHasATrueDensityAndAnUnbiasedGradient) {
  Model model;
  model.random("z", Normal(0, 0.6), {3});
  for (const Guide& guide :
       {full_rank(), low_rank("*", 2), flow("*", {.couplings = 3, .units = 2})}) {
    const LogJoint joint = joint_of(model, {}, guide);
    Data at;
    for (const Parameter& parameter : joint.parameters) {
      const Numbers values =
          uniform_numbers(Key().with(parameter.name), element_count(parameter.shape), -0.4, 0.4);
      at.emplace(parameter.name, vector_of(values));
    }
    constexpr Index draws = 20'000;
    const Spread weight = spread_of(exp(joint.global_term), joint, at, draws);
    EXPECT_NEAR(weight.mean, 1, 4 * std::sqrt(weight.variance / draws));
    EXPECT_LT(weight.variance, 20);

    for (std::size_t i = 0; i < joint.parameters.size(); ++i) {
      const Parameter& parameter = joint.parameters[i];
      const auto moved = [&](double step) {
        return substitute({&joint.global_term, 1}, {{parameter.name, parameter.value() + step}})[0];
      };
      const Value error = (moved(1e-5) - moved(-1e-5)) / 2e-5 - sum(joint.gradients[i]);
      const Spread found = spread_of(error, joint, at, draws / 10);
      EXPECT_NEAR(found.mean, 0, 4 * std::sqrt(found.variance / (draws / 10.0)) + 1e-8)
          << parameter.name;
    }
  }
}

/// A coin z, and y ~ Normal(2 z, 1). Given y = 1.5, the log odds of z are 1.
Model coin(bool per_row) {
  Model model;
  const Value z =
      per_row ? model.random_per_row("z", Bernoulli(0.5)) : model.random("z", Bernoulli(0.5));
  model.random("y", Normal(2 * z, 1));
  return model;
}

/// At even odds: the ELBO's slope is p (1 - p) (1 - logit).
constexpr double exact_slope = 0.25;
constexpr Index many = 20'000;

/// The plain estimator at even odds, whose score is z - 1/2, for a cost of `cost`.
Value plain_estimator(const LogJoint& joint, const Value& cost) {
  return cost * (joint.latents.at("z") - 0.5);
}

TEST(ScoreFunction, IsUnbiasedAndItsBaselineCutsTheVariance) {
  const Model model = coin(false);
  const LogJoint joint = joint_of(model, {{"y", scalar(1.5)}});
  const Spread ours = spread_of(joint.gradients[0], joint, {}, many);
  const Spread plain = spread_of(plain_estimator(joint, joint.global_term), joint, {}, many);
  EXPECT_NEAR(ours.mean, exact_slope, 0.008);
  EXPECT_NEAR(plain.mean, exact_slope, 0.025);
  EXPECT_NEAR(ours.variance, 1.0 / 16, 0.002);  // It is 0 or 1/2.
  EXPECT_GT(plain.variance, 8 * ours.variance);
  EXPECT_LT(spread_of(joint.gradients[0], joint, {{"z:logits", scalar(1)}}, 100).variance, 1e-20);
}

TEST(ScoreFunction, IgnoresTermsThatAreNotDownstream) {
  Model model = coin(false);
  model.random("other", Normal(model.random("noisy", Normal(0, 1), {20}), 0.1));
  const LogJoint joint = joint_of(model, {{"y", scalar(1.5)}, {"other", vector_of(Numbers(20))}});
  EXPECT_NEAR(spread_of(joint.gradients[0], joint, {}, many).variance, 1.0 / 16, 0.002);
  // Even with the best constant baseline.
  const Value cost = joint.global_term - spread_of(joint.global_term, joint, {}, many).mean;
  EXPECT_GT(spread_of(plain_estimator(joint, cost), joint, {}, many).variance, 10'000);
}

// Were each row's draw to answer for all 70 rows, its variance would be 70 times as large.
TEST(ScoreFunction, HoldsARowsDrawToThatRowsTerms) {
  constexpr Index rows = 70;
  const Data data{{"y", vector_of(Numbers(rows, 1.5))}};
  const LogJoint joint = joint_of(coin(true), data);
  for (const Index row : {Index{0}, rows - 1}) {
    const Spread found = spread_of(joint.gradients[0], joint, data, 4'000, row);
    EXPECT_NEAR(found.mean, exact_slope, 0.016);
    EXPECT_NEAR(found.variance, 1.0 / 16, 0.002);
  }
}

TEST(ScoreFunction, WeighsTheRowsForAGlobalSite) {
  Data data{{"y", vector_of({1.5, 1.5})}};
  const LogJoint joint = joint_of(coin(false), data);
  data[LogJoint::row_weight] = scalar(5);
  EXPECT_NEAR(spread_of(joint.gradients[0], joint, data, many).mean, 10 * exact_slope, 0.08);
}

TEST(AnalyticKl, IsNotUsedWhereThePriorDependsOnTheSitesOwnDraw) {
  Model model;
  model.random("b", Normal(model.random("a", Normal(0, 1)), 1));
  Model reversed;
  reversed.random("a", Normal(reversed.random("b", Normal(learnt(reversed, "m"), std::sqrt(2))) / 2,
                              std::sqrt(0.5)));
  const LogJoint joint = joint_of(model, {}, custom("*", reversed));
  EXPECT_EQ(joint.estimators.at("a"), "analytic-kl");
  EXPECT_EQ(joint.estimators.at("b"), "path-derivative");
  EXPECT_NEAR(spread_of(joint.global_term, joint, {}, many).mean, 0, 0.03);  // q is p.
}

}  // namespace
}  // namespace dubito
