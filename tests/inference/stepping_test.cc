#include <numbers>

#include "inference/exact.h"
#include "support/errors.h"

namespace dubito {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

TEST(SlowStepping, ToTheEndGivesTheBytesOfFit) {
  const Task task = wave_task(60);
  const std::vector<Method> methods{RecastAdaptive{},
                                    Sgld{},
                                    Nuts{.depth = 2},
                                    Metropolis{},
                                    Dropout{},
                                    Variational{},
                                    Map{.validation = 0.3},
                                    Ensemble{.learning_rate = 0.1, .validation = 0.3},
                                    LaplaceApproximation{.curvature = "diagonal"},
                                    Blocks{{"*.bias", Metropolis{}}, {}}};
  for (const Method& method : methods) {
    const FitOptions options{.steps = 400, .chains = method.name() == "laplace" ? 1 : 2, .seed = 3};
    Inference inference(task.model, task.data, method, options);
    while (!inference.done()) {
      inference.step();
      if (inference.steps() == 250) std::ignore = inference.posterior();  // Looking moves nothing.
    }
    EXPECT_TRUE(bytes_of(inference.posterior()) ==
                bytes_of(fit(task.model, task.data, method, options)))
        << method.name();
  }
}

TEST(Stepping, MovesOnlyTheBlockAskedFor) {
  const Line line;
  Inference inference(line.model, line.data, Blocks{{"a", Map{}}, {"b", Map{}}});
  const double a = inference.value("a")[0];
  const double b = inference.value("b")[0];
  inference.step(1);
  EXPECT_EQ(inference.value("a")[0], a);
  EXPECT_NE(inference.value("b")[0], b);
  EXPECT_EQ(inference.steps(), 0);
}

// A sampler that kept its density from before the move would judge its proposals against it.
TEST(SlowStepping, SamplesAConditionalAtAValueSetByHand) {
  const Line line;
  for (const Method& method : {Method(Nuts{}), Method(Metropolis{})}) {
    Inference inference(line.model, line.data, Blocks{{"a", method}, {"b", Map{}}},
                        {.warmup = 500, .chains = 2});
    inference.set("b", scalar(line.b().mean));
    for (int i = 0; i < 500; ++i) inference.step(0);
    inference.set("b", scalar(3));
    for (int i = 0; i < 5'000; ++i) {
      inference.step(0);
      if (i >= 500) inference.keep();
    }
    expect_moments(summarise(inference.posterior()), "a", line.a_given(3));
  }
}

TEST(Stepping, RefreshesACachedDensityAfterAValueIsSet) {
  Model model;
  model.random("x", Normal(0, 1));
  const Sampler still = metropolis_hastings([](std::span<double>, Random&) { return -1e9; });
  for (const Method& method :
       {Method(Hmc{}), Method(Nuts{}), Method(Metropolis{}), Method(still)}) {
    Inference inference(model, {}, method, {.chains = 1});
    for (int i = 0; i < 10; ++i) inference.step();
    inference.set("x", scalar(30));
    inference.step();
    const double x = inference.value("x")[0];
    EXPECT_NEAR(inference.loss(), (x * x + std::log(2 * std::numbers::pi)) / 2, 1e-3);
  }
}

TEST(Stepping, ReadsBackWhatWasSetOnEverySupport) {
  Model model;
  model.random("scale", HalfNormal(1));
  model.random("weights", Dirichlet(Value(vector_of({1, 1, 1}))));
  model.random("label", Categorical(Value(vector_of({0, 0, 0}))));
  Inference inference(model, {}, Blocks{{"label", Gibbs{}}, {"", Nuts{}}},
                      {.precision = Precision::float64});
  const Data wanted{
      {"scale", scalar(2.5)}, {"weights", vector_of({0.2, 0.3, 0.5})}, {"label", scalar(2)}};
  for (const auto& [site, value] : wanted) {
    inference.set(site, value, 1);
    EXPECT_THAT(numbers_of(inference.value(site, 1)),
                testing::Pointwise(testing::DoubleNear(1e-9), numbers_of(value)));
    EXPECT_NE(numbers_of(inference.value(site, 0)), numbers_of(inference.value(site, 1)));
  }
  EXPECT_THAT([&] { inference.set("scale", scalar(-1)); }, fails_with("\"scale\" would have"));
  EXPECT_THAT([&] { inference.set("label", scalar(3)); }, fails_with("\"label\" would have"));
  EXPECT_THAT([&] { inference.set("label", scalar(0.5)); }, fails_with("\"label\" would have"));
  EXPECT_THAT(
      [&] {
        inference.set("weights", vector_of({0.2, 0.2, 0.2}));
      },
      fails_with("\"weights\" would have"));
  EXPECT_THAT([&] { inference.set("weights", scalar(1)); }, fails_with("needs [3]"));
  EXPECT_THAT([&] { return inference.value("scal"); }, fails_with("Did you mean \"scale\"?"));
  EXPECT_THAT([&] { return inference.value("scale", 4); }, fails_with("no chain 4"));
  EXPECT_THAT([&] { inference.step(2); }, fails_with("no block 2"));
}

TEST(Stepping, GivesTheDrawsKeptByHandOrElseWhatThereIs) {
  const Line line;
  Inference inference(line.model, line.data, Metropolis{}, {.steps = 20, .chains = 1});
  EXPECT_TRUE(std::isnan(inference.loss()));
  EXPECT_THAT(numbers_of(inference.posterior().sample("a")), ElementsAre(inference.value("a")[0]));
  for (int i = 0; i < 13; ++i) inference.step();
  EXPECT_EQ(inference.posterior().sample("a").size(), 3);

  std::vector<double> kept;
  for (int i = 0; i < 30; ++i) {
    inference.step();
    if (i % 10 != 0) continue;
    inference.keep();
    kept.push_back(inference.value("a")[0]);
  }
  EXPECT_TRUE(inference.done());
  EXPECT_THAT(numbers_of(inference.posterior().sample("a")), ElementsAreArray(kept));
}

TEST(Stepping, OutlivesItsModelAndWillNotSetAGuide) {
  Inference inference = [] {
    const Line line;
    return Inference(line.model, line.data, Variational{});
  }();
  inference.step();
  const double first = inference.loss();
  for (int i = 0; i < 500; ++i) inference.step();
  EXPECT_LT(inference.loss(), first);
  EXPECT_THAT([&] { inference.set("a", scalar(0)); }, fails_with("\"a\" has a guide"));
}

}  // namespace
}  // namespace dubito
