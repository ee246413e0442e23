#include <gmock/gmock.h>

#include "distributions/family.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "ops/gradient.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

TEST(LogProb, TheOnePassTotalIsTheSum) {
  const Value x(vector_of(uniform_numbers(Key(), 37)));
  const Distribution prior = Normal(0.3, 1.7);
  EXPECT_NEAR(run_scalar(total_log_prob(prior, x)), run_scalar(sum(prior.log_prob(x))), 1e-12);
}

TEST(Categorical, SurvivesHugeLogits) {
  const Value logits = variable("logits", {.shape = {3}});
  const Value log_prob = Categorical(logits).log_prob(1);
  const auto results = run_graph<float>({log_prob, gradients(log_prob, {&logits, 1})[0]},
                                        {{"logits", vector_of({1000, 0, -1000})}});
  EXPECT_THAT(results[0], testing::ElementsAre(-1000));
  EXPECT_THAT(results[1], testing::ElementsAre(-1, 1, 0));
}

TEST(Scales, HaveAFloor) {
  const Value raw = variable("raw", {});
  for (const Distribution& distribution :
       {Normal(0, exp(raw)), Normal(0, softplus(raw)), StudentT(3, 0, exp(raw)),
        HalfNormal(exp(raw)), HalfCauchy(exp(raw))}) {
    const Value log_prob = total_log_prob(distribution, 1);
    for (const Value& output : {log_prob, gradients(log_prob, {&raw, 1})[0]}) {
      EXPECT_TRUE(std::isfinite(run_scalar<float>(output, {{"raw", scalar(-200)}})))
          << Family::of(distribution).name;
    }
  }
}

TEST(Parameters, AreChecked) {
  const Value two(vector_of({1, 2}));
  EXPECT_THAT([] { Normal(0, -1); }, fails_with("Normal: the scale is -1"));
  EXPECT_THAT([] { Normal(0, Value(vector_of({1, 0}))); }, fails_with("Normal: the scale is 0"));
  EXPECT_THAT([] { StudentT(0, 0, 1); }, fails_with("degrees of freedom is 0"));
  EXPECT_THAT([] { Categorical(1); }, fails_with("must be a vector"));
  EXPECT_THAT([&] { Normal(Value(vector_of({1, 2, 3})), two); }, fails_with("do not broadcast"));
  EXPECT_THAT([] { Gamma(1, Value(1) - 3); }, fails_with("Gamma: the rate is -2"));
  EXPECT_THAT([] { Uniform(2, 1); }, fails_with("Uniform: the upper bound less the lower is -1"));
  EXPECT_THAT([] { Bernoulli(-3); }, fails_with("for a logit, pass its sigmoid"));
  EXPECT_THAT([] { Binomial(2.5, 0.5); }, fails_with("the number of trials is 2.5"));
  EXPECT_THAT([] { Poisson(0); }, fails_with("Poisson: the rate is 0"));
  EXPECT_THAT([] { Dirichlet(1); }, fails_with("a vector of at least 2"));
  EXPECT_THAT([&] { MultivariateNormal(two, identity_matrix(3)); }, fails_with("[n] and [n, n]"));
  EXPECT_THAT([] { MultivariateNormal(0, -identity_matrix(3)); }, fails_with("positive definite"));
  EXPECT_THAT([&] { Mixture(two, Normal(0, 1)); }, fails_with("must be [k] and [k, ...]"));
  EXPECT_THAT([&] { Mixture(two, Dirichlet(two)); }, fails_with("must be [k] and [k, ...]"));
  EXPECT_THAT([&] { Mixture(two, Flat()); }, fails_with("proper"));
  EXPECT_THAT([&] { Ordered(Normal(two, 1), 3); }, fails_with("of shape [] or [3]"));
  EXPECT_THAT([] { Ordered(Normal(0, 1), 1); }, fails_with("the length is 1"));
}

TEST(Distribution, SaysWhatItCannotDo) {
  const Distribution weights = Dirichlet(Value(vector_of({1, 2})));
  EXPECT_THAT([&] { return weights.log_prob(0.5); }, fails_with("must end in [2]"));
  EXPECT_THAT([&] { return weights.sample(0); }, fails_with("draws is 0"));
  EXPECT_THAT([] { return Flat().sample(1); }, fails_with("improper"));
  EXPECT_THAT([] { return HalfFlat().mean(); }, fails_with("no formula for its mean"));
  EXPECT_THAT([] { return Normal(variable("mu", {}), 1).sample(1); }, fails_with("on \"mu\""));
  EXPECT_FALSE(kl_divergence(Normal(0, 1), Laplace(0, 1)));
}

TEST(Distribution, CountsItsValues) {
  EXPECT_EQ(value_count(Bernoulli(0.2)), 2);
  EXPECT_EQ(value_count(Categorical(Value(vector_of({1, 2, 3})))), 3);
  EXPECT_EQ(value_count(Binomial(7, 0.2)), 8);
  EXPECT_FALSE(value_count(Binomial(variable("n", {}), 0.2)));
  EXPECT_FALSE(value_count(Poisson(1)));
  EXPECT_FALSE(value_count(Beta(1, 1)));
}

TEST(LogProb, SeesThroughSigmoidAndExp) {
  const Value raw = variable("raw", {});
  const auto at = [](double number, const Value& output) {
    return run_scalar<float>(output, {{"raw", scalar(number)}});
  };
  EXPECT_EQ(at(200, Bernoulli(sigmoid(raw)).log_prob(0)), -200);
  EXPECT_EQ(at(200, Binomial(1, sigmoid(raw)).log_prob(0)), -200);
  EXPECT_EQ(at(-200, Poisson(exp(raw)).log_prob(1)), -200);
  EXPECT_NEAR(at(200, total_log_prob(Beta(1, 2), sigmoid(raw))), std::log(2) - 200, 1e-4);
  EXPECT_NEAR(at(-200, total_log_prob(Gamma(2, 1), exp(raw))), -200, 1e-4);
}

TEST(LogProb, AllowsCertaintyAndImpossibility) {
  EXPECT_EQ(run_scalar(Bernoulli(1).log_prob(1)), 0);
  EXPECT_EQ(run_scalar(Binomial(3, 0).log_prob(0)), 0);
  const Value lower(vector_of({0, 2}));
  const Distribution apart = Mixture(0 * lower, Uniform(lower, lower + 1));
  EXPECT_DOUBLE_EQ(run_scalar(apart.log_prob(2.5)), std::log(0.5));
  EXPECT_EQ(std::exp(run_scalar(apart.log_prob(1.5))), 0);
}

TEST(Divergence, OfASiteCountsEachElement) {
  EXPECT_DOUBLE_EQ(run_scalar(total_kl(Normal(1, 1), Normal(0, 1), {10, 100}).value_or(0)), 500);
}

}  // namespace
}  // namespace dubito
