#include <gmock/gmock.h>

#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>

#include "distributions/family.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "ops/gradient.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

namespace math = boost::math;

TEST(LogProb, MatchesBoost) {
  for (const double x : {0.01, 0.7, 9.0}) {
    const auto density = [&](const Distribution& d) { return std::exp(run_scalar(d.log_prob(x))); };
    EXPECT_NEAR(density(Normal(1, 2)), pdf(math::normal(1, 2), x), 1e-14);
    EXPECT_NEAR(density(HalfNormal(2)), 2 * pdf(math::normal(0, 2), x), 1e-14);
    EXPECT_NEAR(density(HalfCauchy(3)), 2 * pdf(math::cauchy(0, 3), x), 1e-14);
    EXPECT_NEAR(density(StudentT(2.5, 1, 2)), pdf(math::students_t(2.5), (x - 1) / 2) / 2, 1e-14);
  }
}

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
}

}  // namespace
}  // namespace dubito
