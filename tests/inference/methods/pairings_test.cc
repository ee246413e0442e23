// Every method on every kind of network: fit, save, load and predict.

#include <gmock/gmock.h>

#include "dubito/ops.h"
#include "dubito/scores.h"
#include "inference/methods/methods.h"
#include "inference/problems.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

struct Network {
  const char* name;
  Value (*features)(Model&, const Value& image);
};

// clang-format off
constexpr std::array networks{
    Network{"mlp", [](Model& m, const Value& x) { return nn::mlp(m, x, {8}); }},
    Network{"convolutional", [](Model& m, const Value& x) {
      return max_pool(relu(nn::conv(m, "conv", x, {.filters = 4, .kernel = 3, .stride = 2})), 2);
    }},
    Network{"recurrent", [](Model& m, const Value& x) {
      return nn::lstm(m, "lstm", reshape(x, {4, 36}), {.units = 6});
    }}};
// clang-format on

/// A step of a full-batch sampler is many gradients.
FitOptions short_run(std::string_view method) {
  if (method == "hmc" || method == "nuts") return {.steps = 40, .chains = 2};
  if (method == "mclmc") return {.steps = 400, .chains = 2};
  return {.steps = 1'200, .batch = 32, .chains = method == "laplace" ? 1 : 2};
}

TEST(SlowEveryMethod, LearnsOnEveryNetworkAndSurvivesItsFile) {
  const Data data = stripe_task(128).data;
  const ScratchFolder folder;
  for (const Network& network : networks) {
    Model model;
    nn::classification_head(model, "y", network.features(model, model.input("x", {12, 12, 1})), 3);
    for (const MethodSpec& spec : method_specs()) {
      if (!spec.traits.likelihood.empty()) continue;  // It does not classify.
      const std::string method(spec.name);
      SCOPED_TRACE(method + " on " + network.name);
      const Posterior fitted = fit(model, data, Method(method), short_run(method));
      fitted.save(folder / "m.dubito");
      const Predictive predictive = Posterior::load(folder / "m.dubito").predict(data);
      EXPECT_EQ(numbers_of(predictive.parameters.at("logits")),
                numbers_of(fitted.predict(data).parameters.at("logits")));

      const ClassScores scores = score_classes(predictive, data.at("y"));
      EXPECT_GT(scores.accuracy, 0.9);
      EXPECT_GT(scores.mutual_information, 0);
    }
  }
}

TEST(Pairings, ThatCannotWorkAreRefused) {
  const Task task = stripe_task(40);
  for (const char* method : {"hmc", "nuts"}) {
    EXPECT_THAT([&] { fit(task.model, task.data, Method(method), {.batch = 8}); },
                fails_with("batch"));
  }
  Model no_layers;
  no_layers.random("mu", Normal(0, 1));
  EXPECT_THAT([&] { fit(no_layers, {}, Dropout{}); }, fails_with("the model has none"));
  EXPECT_THAT([&] { fit(no_layers, {}, Bootstrap{}); }, fails_with("the data has none"));
}

}  // namespace
}  // namespace dubito
