#include <gmock/gmock.h>

#include "distributions/normal.h"
#include "dubito/nn.h"
#include "graph/leaves.h"
#include "graph/node.h"
#include "support/errors.h"

namespace dubito {
namespace {

Index parameter_count(const Model& model) {
  Index count = 0;
  for (const Site& site : model.sites())
    count += site.value.per_row() ? 0 : type_of(site.value).size();
  return count;
}

Index lenet_parameters(const Shape& image) {
  Model model;
  nn::classification_head(model, "y", nn::lenet5(model, model.input("x", image)), 10);
  return parameter_count(model);
}

TEST(Lenet5, HasTheUsualSize) {
  EXPECT_EQ(lenet_parameters({28, 28, 1}), 61'706);
  EXPECT_EQ(lenet_parameters({32, 32, 3}), 62'006);
  EXPECT_GT(lenet_parameters({12, 40, 1}), 0);
  EXPECT_THAT([] { lenet_parameters({11, 28, 1}); }, fails_with("at least 12 x 12"));
}

TEST(Dense, ScalesItsPriorAndStartByTheFanIn) {
  Model model;
  nn::dense(model, "layer", model.input("x", {16}), {.units = 3});
  const Site& weight = model.sites()[0];
  EXPECT_EQ(weight.name, "layer.weight");
  EXPECT_EQ(constant_number(as_normal(weight.distribution)->scale), 0.5);
  EXPECT_EQ(weight.start.spread, 0.25);
  EXPECT_THAT([&] { nn::dense(model, "empty", weight.value, {.units = 0}); },
              fails_with("layer \"empty\""));
}

TEST(RegressionHead, DeclaresWhatEachLikelihoodNeeds) {
  const auto count = [](nn::Likelihood likelihood) {
    Model model;
    nn::regression_head(model, "y", nn::gated(model, model.input("x", {4}), {5}), likelihood);
    return parameter_count(model);
  };
  constexpr Index gates_layer_and_mean = (1 + 4) + (4 * 5 + 5) + (5 + 1);
  EXPECT_EQ(count(nn::Likelihood::normal), gates_layer_and_mean + 1);
  EXPECT_EQ(count(nn::Likelihood::normal_varying), gates_layer_and_mean + 1 + 5);
  EXPECT_EQ(count(nn::Likelihood::student_t), gates_layer_and_mean + 1 + 5 + 1);
}

TEST(RegressionHead, GivesEachTargetItsOwnScaleAndTails) {
  Model model;
  const Value x = model.input("x", {4});
  EXPECT_EQ(nn::regression_head(model, "y", x, nn::Likelihood::student_t, 3).shape(), Shape{3});
  EXPECT_EQ(parameter_count(model), 3 * ((4 + 1) + (4 + 1) + 1));
  EXPECT_THAT([&] { nn::regression_head(model, "z", x, {}, 0); }, fails_with("has 0 targets"));
}

}  // namespace
}  // namespace dubito
