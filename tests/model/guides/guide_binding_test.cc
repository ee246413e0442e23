#include "model/guides/guide_binding.h"

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "model/log_joint.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

/// One latent of each kind.
struct GuideBindings : ::testing::Test {
  GuideBindings() {
    const Value mu = model.random("mu", Normal(0, 1), {2});
    const Value tau = model.random("tau", HalfCauchy(1));
    const Value share = model.random("share", Uniform(0, 0.5));
    const Value flag = model.random("flag", Bernoulli(share));
    const Value z = model.random_per_row("z", Normal(0, 1));
    model.random("y", Normal(sum(mu) + flag + z, tau));
  }

  [[nodiscard]] LogJoint joint(const Guide& guide, const Guide& usual = {}) const {
    return log_joint(model, data, bind_guide(guide, usual, whole_scope(model, data)));
  }

  [[nodiscard]] auto binding(const Guide& guide) const {
    return [this, guide] { std::ignore = joint(guide); };
  }

  /// Binds `site` to a guide of that one distribution.
  [[nodiscard]] auto binding(const std::string& site, const Distribution& q, Model own = {}) const {
    own.random(site, q);
    return binding(custom(site, own));
  }

  Model model;
  Data data{{"y", vector_of({1, 2, 3})}};
};

TEST(SiteNames, MatchGlobsAndAlternatives) {
  for (const char* pattern : {"*", "hidden1.weight", "hidden?.*", "*.bias|*.weight", "*d*1**t"}) {
    EXPECT_TRUE(matches(pattern, "hidden1.weight")) << pattern;
  }
  for (const char* pattern : {"", "hidden1", "hidden?1*", "*.bias|weight", "*weight?"}) {
    EXPECT_FALSE(matches(pattern, "hidden1.weight")) << pattern;
  }
}

TEST_F(GuideBindings, GiveEachSiteToTheFirstThatTakesIt) {
  EXPECT_THAT(joint({}).estimators,
              ElementsAre(Pair("flag", "score-function"), Pair("mu", "analytic-kl"),
                          Pair("share", "path-derivative"), Pair("tau", "path-derivative"),
                          Pair("z", "analytic-kl")));
  const LogJoint mixed = joint({point("t*"), full_rank()}, flow());
  EXPECT_THAT(mixed.estimators,
              ElementsAre(Pair("flag", "score-function"), Pair("mu", "path-derivative"),
                          Pair("share", "path-derivative"), Pair("tau", "point"),
                          Pair("z", "analytic-kl")));
  const auto triangle = std::ranges::find(mixed.parameters, "mu:triangle", &Parameter::name);
  ASSERT_NE(triangle, mixed.parameters.end());
  EXPECT_EQ(triangle->shape, (Shape{3, 3}));
  EXPECT_EQ(triangle->site, "mu");
}

TEST_F(GuideBindings, ThatGetNoSiteAreErrors) {
  EXPECT_THAT(binding(full_rank("mu|tua")),
              fails_with("the binding \"tua\" matches no latent site. Did you mean \"tau\"?"));
  EXPECT_THAT(binding(point("encoder*")), fails_with("The model has mu, tau, share, flag, z."));
  EXPECT_THAT(binding(mean_field("y")), fails_with("the data names \"y\", so it is observed"));
  EXPECT_THAT(binding(point("flag")),
              fails_with("point(\"flag\") gets no site: \"flag\" is discrete"));
  EXPECT_THAT(binding(flow("z")), fails_with("\"z\" has a value for each row"));
  EXPECT_THAT(binding({mean_field(), low_rank("mu")}), fails_with("\"mu\" is taken by an earlier"));
}

TEST_F(GuideBindings, RefuseSizesThatCannotWork) {
  EXPECT_THAT([] { low_rank("mu", 0); }, fails_with("low_rank(\"mu\"): the rank is 0"));
  EXPECT_THAT([] { flow("mu", {.units = 0}); }, fails_with("flow(\"mu\"): has 4 couplings of 0"));
  model.random("wide", Normal(0, 1), {3000});
  EXPECT_THAT(binding(full_rank("wide")), fails_with("3000 elements, from site \"wide\" on"));
  model.random("count", Poisson(3));
  EXPECT_THAT(binding({}), fails_with("site \"count\" is poisson, with no fixed number"));
}

TEST_F(GuideBindings, CheckACustomGuidesDistributions) {
  EXPECT_THAT(binding("mu", Normal(0, 1)),
              fails_with("\"mu\" has shape [2], but its guide's has shape []"));
  EXPECT_THAT(binding("tau", Normal(0, 1)),
              fails_with("\"tau\" is half-cauchy, but its guide is normal"));
  EXPECT_THAT(binding("share", Beta(2, 2)),
              fails_with("\"share\" is uniform, but its guide is beta"));
  EXPECT_THAT(binding("flag", Binomial(2, 0.5)), fails_with("\"flag\" is bernoulli, but"));
  EXPECT_THAT(binding("tau", HalfFlat()), fails_with("which has no draws"));
  EXPECT_NO_THROW(binding("share", Uniform(0.1, 0.2))());
}

TEST_F(GuideBindings, CheckACustomGuidesWiring) {
  Model misspelt;
  misspelt.random("Z", Normal(0, 1));
  EXPECT_THAT(binding(custom("z", misspelt)),
              fails_with("site \"z\" is bound to a custom guide, which has no"));
  EXPECT_THAT(binding("z", Normal(0, 1), misspelt),
              fails_with("a site \"Z\" that it is not bound to"));
  EXPECT_THAT(binding("z", Normal(0, model.sites()[1].value)), fails_with("depends on \"tau\""));

  Model own;
  const Value y = own.input("y");
  EXPECT_NO_THROW(binding("z", Normal(y, 1), own)());
  EXPECT_THAT(binding("tau", LogNormal(y, 1), own), fails_with("\"tau\" is global, but its guide"));
  EXPECT_THAT(binding("z", Normal(own.input("x"), 1)),
              fails_with("reads \"x\", which the data lacks"));
  EXPECT_THAT(binding("z", Normal(sum(Model().input("y", {2})), 1)),
              fails_with("reads rows of shape [2]"));
  const Value coin = own.random("coin", Bernoulli(0.5));
  EXPECT_THAT(binding("z", Normal(coin, 1), own), fails_with("cannot learn its site \"coin\""));
}

TEST_F(GuideBindings, LeavePerRowSitesToMethodsThatServeThem) {
  data["flag"] = scalar(1);
  EXPECT_THAT([&] { log_joint(model, data, point_guide(true)); },
              fails_with("site \"z\" has a value for each row, which this method cannot infer"));
  data.erase("y");
  EXPECT_THAT(binding({}),
              fails_with("site \"z\" has a value for each row, so the data must give"));

  model = {};
  model.random("y", Normal(model.random_per_row("z", Flat()), 1));
  data = {{"y", vector_of({1, 2})}};
  EXPECT_THAT(binding({}),
              fails_with("site \"z\" has a value for each row, so it needs a proper prior"));
}

}  // namespace
}  // namespace dubito
