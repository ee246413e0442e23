// Where distributions, guides, samplers and criticism meet.

#include <gmock/gmock.h>

#include "dubito/criticism.h"
#include "dubito/fit.h"
#include "dubito/ops.h"
#include "support/errors.h"
#include "support/predictives.h"

namespace dubito {
namespace {

TEST(SlowHierarchy, OfManyGroupsIsNoNetwork) {
  Model model;
  const Value effects = model.random("effects", Normal(0, 1), {110});
  model.random("y", Normal(gather(effects, model.input("group")), 1));
  const Data data{{"group", vector_of({0, 109})}, {"y", vector_of({2, -2})}};
  const Posterior posterior = fit(model, data, Nuts{}, {.chains = 1});
  EXPECT_EQ(posterior.sample("effects").shape().front(), 1000);
  EXPECT_NEAR(summarise(posterior).at("effects[0]").mean, 1, 0.1);
  EXPECT_THAT(
      [&] {
        fit(model, {{"group", vector_of({0, 110})}, {"y", data.at("y")}}, Nuts{});
      },
      fails_with("must be an index from 0 to 109 for site \"y\""));
}

TEST(SlowUniformGuide, LearnsItsBounds) {
  // Against Normal(0, 1), the best Uniform(-h, h) has h = sqrt(3), and so the same variance.
  Model model;
  const Value p = model.random("p", Uniform(-9, 9));
  model.random("y", Normal(p, 1));
  Model own;
  const Value reach = 9 * sigmoid(learnt(own, "reach"));
  own.random("p", Uniform(-reach, reach));
  const Posterior posterior =
      fit(model, {{"y", vector_of({0})}}, Variational{.guide = custom("p", own)});
  EXPECT_NEAR(summarise(posterior).at("p").std, 1, 0.1);
}

TEST(CustomGuide, MayNotLeaveAnOrderedSupport) {
  Model model;
  model.random("cuts", Ordered(HalfNormal(1), 2));
  Model own;
  own.random("cuts", Ordered(Normal(learnt(own, "centre"), 1), 2));
  EXPECT_THAT([&] { fit(model, {}, Variational{.guide = custom("cuts", own)}); },
              fails_with("another support"));
}

TEST(Covariance, MayNotBeAFactor) {
  const Value factor(Tensor({2, 2}, std::vector{1.0, 0.0, 0.5, 1.0}));
  EXPECT_THAT([&] { MultivariateNormal(0, factor); }, fails_with("not a factor"));
}

TEST(SlowProbabilities, MayReachTheirBounds) {
  Model coin;
  coin.random("y", Bernoulli(coin.random("p", Beta(1, 1)) * coin.input("open")));
  const Data tosses{{"open", vector_of({1, 1, 1, 1, 0})}, {"y", vector_of({1, 1, 1, 0, 0})}};
  EXPECT_NEAR(fit(coin, tosses, Map{}).sample("p")[0], 0.75, 0.01);

  Model die;
  const Value weights = die.random("weights", Dirichlet(Value(vector_of({1, 1, 1}))));
  EXPECT_THAT([&] { die.random("y", Categorical(weights)); }, fails_with("Pass its log"));
  die.random("y", Categorical(log(weights)));
  const Tensor mode = fit(die, {{"y", vector_of({0, 0, 0, 1})}}, Map{}).sample("weights");
  EXPECT_NEAR(mode[0], 0.75, 0.01);
  EXPECT_NEAR(mode[2], 0, 0.01);
}

TEST(PredictiveCheck, ReplicatesEveryRowManyTimesEvenOfAPoint) {
  Model model;
  const Value centre = model.random("centre", Normal(0, 1));
  model.random("earlier", Normal(centre, 1), {3});
  model.random("y", Normal(centre + model.random_per_row("z", Normal(0, 1)), 1));
  const Data data{{"earlier", vector_of({0, 0, 0})}, {"y", vector_of({1, 2, 3, 4, 5})}};
  const Statistic count = [](std::span<const double> values) { return values.size(); };
  const Posterior posterior = fit(model, data, Variational{}, {.steps = 20});
  EXPECT_THAT(predictive_check(posterior, data, count).replicated, ::testing::Each(5));

  Model plain;
  plain.random("y", Normal(plain.random("centre", Normal(0, 1)), 1));
  const Data rows{{"y", data.at("y")}};
  const Posterior point = fit(plain, rows, Map{}, {.steps = 20});
  EXPECT_EQ(predictive_check(point, rows, count).replicated.size(), 100);
}

}  // namespace
}  // namespace dubito
