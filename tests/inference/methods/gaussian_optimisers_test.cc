#include <gmock/gmock.h>

#include "inference/exact.h"
#include "support/errors.h"

namespace dubito {
namespace {

// The best independent Gaussians have the exact means, and the precision's own diagonal.
TEST(SlowIvon, FindsTheMeanFieldOfTheConjugatePosterior) {
  const Line line;
  for (const double temperature : {1.0, 0.25}) {
    const Summary summary = summarise(
        fit(line.model, line.data, Ivon{.temperature = temperature}, {.keep = 4'000, .batch = 20}));
    expect_moments(summary, "a", {line.a().mean, std::sqrt(temperature / line.aa)});
    expect_moments(summary, "b", {line.b().mean, std::sqrt(temperature / line.bb)});
  }
}

TEST(SlowIvon, NeedsNoStandardUnits) {
  for (const double unit : {1e-4, 1e4}) {
    Model model;
    model.random("y", Normal(model.random("mu", Normal(0, 1e7)), unit));
    const Data data{{"y", vector_of({29 * unit, 30 * unit, 30 * unit, 31 * unit})}};
    expect_moments(summarise(fit(model, data, Ivon{}, {.keep = 4'000})), "mu",
                   {30 * unit, unit / 2});
  }
}

TEST(Ivon, WarnsOfTooFewSteps) {
  const Line line;
  EXPECT_THAT(fit(line.model, line.data, Ivon{}, {.steps = 600}).warnings(),
              testing::Contains(testing::HasSubstr("too little time")));
}

TEST(SlowSwag, CentresOnTheModeAndSaysWhatItsSpreadIs) {
  const Line line;
  const Posterior posterior = fit(line.model, line.data, Swag{}, {.batch = 8});
  const Summary summary = summarise(posterior);
  EXPECT_NEAR(summary.at("a").mean, line.a().mean, 0.1 * line.a().std);
  EXPECT_NEAR(summary.at("b").mean, line.b().mean, 0.1 * line.b().std);
  EXPECT_THAT(posterior.warnings(), testing::ElementsAre(testing::HasSubstr("swag's spread")));
}

TEST(GaussianOptimisers, RefuseWhatCannotWork) {
  const Line line;
  EXPECT_THAT([&] { fit(line.model, line.data, Swag{}, {.batch = 40}); },
              fails_with("the noise of batches"));
  for (const Method& method : {Method(Ivon{}), Method(Swag{})}) {
    EXPECT_THAT([&] { fit(line.model, line.data, method, {.steps = 10, .warmup = 9}); },
                fails_with("no step to draw in"));
    const Blocks blocks{{.sites = "a", .method = method}, {.method = Nuts{}}};
    EXPECT_THAT([&] { fit(line.model, line.data, blocks); }, fails_with("the fit to itself"));
  }
}

}  // namespace
}  // namespace dubito
