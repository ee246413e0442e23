#include "inference/exact.h"
#include "posterior/contents.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::AllOf;
using testing::IsEmpty;

Conditional exact_intercept(const Line& line) {
  return {.distribution = [&line](const Data& latents) {
    const Moments moments = line.a_given(latents.at("b")[0]);
    return Normal(moments.mean, moments.std);
  }};
}

TEST(SlowBlocks, OfExactSamplersGiveTheJointPosterior) {
  const Line line;
  const Conditional by_hand{.draw = [&](const Data& latents, Random& random) {
    const Moments moments = line.a_given(latents.at("b")[0]);
    return scalar(moments.mean + moments.std * random.normal());
  }};
  const Sampler walk = metropolis_hastings([](std::span<double> position, Random& random) {
    position[0] += 0.3 * random.normal();
    return 0.0;
  });
  const std::vector<std::pair<Method, Method>> pairs{{Nuts{}, Nuts{}},
                                                     {Hmc{.leapfrogs = 3}, Metropolis{}},
                                                     {exact_intercept(line), Nuts{}},
                                                     {by_hand, walk}};
  for (const auto& [first, second] : pairs) {
    SCOPED_TRACE(first.name() + " and " + second.name());
    const Posterior posterior = fit(line.model, line.data, Blocks{{"a", first}, {"b", second}},
                                    {.steps = 12'000, .warmup = 1'000});
    line.expect_exact(posterior);
    EXPECT_THAT(posterior.warnings(), IsEmpty());
  }
}

TEST(SlowBlocks, KeepDrawsWhenACyclicBlockOnBatchesSamples) {
  const Line line;
  const Blocks blocks{{.sites = "a", .method = Metropolis{}},
                      {.method = RecastAdaptive{.cycle = 400}, .batch = 20}};
  line.expect_exact(fit(line.model, line.data, blocks, {.steps = 100'000, .keep = 1'000}));
}

// Under EM the point is the mode of its own marginal, and the other block its conditional there.
TEST(SlowBlocks, OfAGuideAndAPointAreVariationalEm) {
  const Line line;
  const Posterior posterior =
      fit(line.model, line.data, Blocks{{"a", Variational{}}, {"b", Map{}}});
  const Summary summary = summarise(posterior, {.draws = 10'000});
  EXPECT_NEAR(summary.at("b").mean, line.b().mean, 0.1 * line.b().std);
  EXPECT_NEAR(summary.at("b").std, 0, 1e-9);
  expect_moments(summary, "a", line.a_given(summary.at("b").mean));
  EXPECT_THAT(posterior.warnings(), IsEmpty());
}

TEST(Blocks, OfPointsFindTheMode) {
  const Line line;
  const Map quick{.learning_rate = 0.05};
  const Posterior posterior =
      fit(line.model, line.data, Blocks{{"b", quick}, {"a", quick}}, {.steps = 2'000});
  EXPECT_NEAR(posterior.sample("a")[0], line.a().mean, 1e-3);
  EXPECT_NEAR(posterior.sample("b")[0], line.b().mean, 1e-3);
  EXPECT_THAT(posterior.warnings(), IsEmpty());
}

// A chain holds x as a share of its bound, so x would move with it.
TEST(Conditional, LeavesASiteThatItBoundsInPlace) {
  Model model;
  model.random("x", Uniform(0, model.random("bound", HalfNormal(1))));
  const Conditional far{.draw = [](const Data&, Random&) { return scalar(5); }};
  Inference inference(model, {}, Blocks{{"bound", far}, {"x", Nuts{}}}, {.chains = 1});
  const double before = inference.value("x")[0];
  inference.step(0);
  EXPECT_NEAR(inference.value("bound")[0], 5, 1e-5);
  EXPECT_NEAR(inference.value("x")[0], before, 1e-6);
  EXPECT_THAT([&] { inference.set("bound", scalar(before / 2)); }, fails_with("site \"x\""));
}

TEST(Blocks, GiveTheSameBytesOnAnyNumberOfThreadsAndRecordEachMethod) {
  const Line line;
  const Blocks blocks{{"a", exact_intercept(line)}, {"b", Sgld{}}};
  const Posterior alone = fit(line.model, line.data, blocks, {.steps = 60, .threads = 1});
  EXPECT_TRUE(bytes_of(alone) ==
              bytes_of(fit(line.model, line.data, blocks, {.steps = 60, .threads = 3})));
  EXPECT_FALSE(bytes_of(alone) ==
               bytes_of(fit(line.model, line.data, blocks, {.steps = 60, .seed = 1})));

  const FitRecord& record = PosteriorContents::of(alone).record;
  EXPECT_EQ(record.choices.at("block0.method"), "conditional");
  EXPECT_EQ(record.choices.at("block1.sites"), "b");
  EXPECT_GT(record.options.at("block1.rate"), 0);
}

TEST(Blocks, ThatCannotWorkAreRefusedByName) {
  Line line;
  line.model.random("switch", Bernoulli(0.5));
  const auto with = [&](const Blocks& blocks) {
    return [&line, blocks] { Inference(line.model, line.data, blocks); };
  };
  const Block gibbs{"switch", Gibbs{}};
  EXPECT_THAT(with({{"swich", Gibbs{}}}), fails_with("Did you mean \"switch\"?"));
  EXPECT_THAT(with({{"y", Nuts{}}}), fails_with("\"y\", so it is observed"));
  EXPECT_THAT(with({gibbs, {"*", Nuts{}}}), fails_with("\"switch\" is in two blocks"));
  EXPECT_THAT(with({gibbs, {"a", Nuts{}}}), fails_with("no block infers \"b\""));
  EXPECT_THAT(with({gibbs, {"a|b", Nuts{}}, {}}), fails_with("leave it none"));
  EXPECT_THAT(with({{"a", Nuts{}}, {"", Sgld{}}}), fails_with("\"switch\" is discrete, so sgld"));
  EXPECT_THAT(with({{"switch|a", Gibbs{}}, {}}), fails_with("\"a\" has no fixed, finite number"));
  EXPECT_THAT(with({gibbs, {"", Bootstrap{}}}), fails_with("bootstrap cannot be"));
  EXPECT_THAT(with({gibbs, {"", Map{.validation = 0.2}}}), fails_with("map with validation"));
  EXPECT_THAT(with({gibbs, {"", Nuts{}, 10}}), fails_with("nuts: batch is 10"));
  EXPECT_THAT(with({gibbs, {"", exact_intercept(line)}}), fails_with("one site"));
  EXPECT_THAT(with({gibbs, {"", Blocks{{"a", Nuts{}}, {}}}}), fails_with("blocks of its own"));
  EXPECT_THAT(with({gibbs, {"a", Recast{.cycle = 100}}, {"b", Recast{.cycle = 70}}}),
              fails_with("\"b\" would be exploring"));
  EXPECT_THAT(with({}), fails_with("is empty"));

  const Line plain;
  EXPECT_THAT(
      [&] {
        fit(plain.model, plain.data, Blocks{{"a", LaplaceApproximation{}}, {}});
      },
      fails_with("laplace cannot be"));
}

TEST(Conditional, NamesTheSiteThatItGotWrong) {
  Model model;
  const Value scale = model.random("scale", HalfNormal(1), {2});
  const auto drawing = [&](const Tensor& value) {
    return [&model, value] {
      fit(model, {}, Conditional{.draw = [&](const Data&, Random&) { return value; }});
    };
  };
  EXPECT_THAT(drawing(scalar(1)), AllOf(fails_with("\"scale\""), fails_with("needs [2]")));
  EXPECT_THAT(drawing(vector_of({1, -1})), AllOf(fails_with("\"scale\""), fails_with("support")));
  const Conditional symbolic{.distribution = [&](const Data&) { return HalfNormal(scale); }};
  EXPECT_THAT([&] { fit(model, {}, symbolic); }, fails_with("depends on a site"));
  EXPECT_THAT([] { return Method(Conditional{}); }, fails_with("exactly one"));
}

}  // namespace
}  // namespace dubito
