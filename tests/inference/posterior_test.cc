// Prediction and the model file, on posteriors that were really fitted.

#include <gmock/gmock.h>

#include <thread>

#include "inference/methods/methods.h"
#include "inference/problems.h"
#include "storage/safetensors.h"
#include "support/errors.h"
#include "support/scratch_folder.h"

namespace dubito {
namespace {

Posterior quick_fit(const Task& task, const Method& method = {},
                    Precision precision = Precision::float32) {
  return fit(task.model, task.data, method, {.steps = 60, .keep = 6, .precision = precision});
}

std::vector<double> locations(const Posterior& posterior, const Tensor& x,
                              const DrawOptions& options = {}) {
  return numbers_of(posterior.predict({{"x", x}}, options).parameters.at("location"));
}

TEST(Posterior, PredictsTheSameAfterSavingAndLoading) {
  const ScratchFolder folder;
  for (const MethodSpec& spec : method_specs()) {
    const Task task = wave_task_for(spec, 40);
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      // A low rate, which spares the search, or else short trajectories.
      const bool full_batch = spec.traits.uses_all_rows;
      const std::string option(spec.options[full_batch ? 1 : 0].name);
      std::map<std::string, double> options;
      if (full_batch || option.ends_with("rate")) options[option] = full_batch ? 2 : 1e-3;
      const Posterior fitted = quick_fit(task, Method(std::string(spec.name), options), precision);
      fitted.save(folder / "a.dubito");
      const Posterior loaded = Posterior::load(folder / "a.dubito");
      EXPECT_EQ(locations(loaded, task.data.at("x")), locations(fitted, task.data.at("x")));
      const std::string& site = task.model.sites()[1].name;  // The gates, if there are any.
      EXPECT_EQ(numbers_of(loaded.sample(site)), numbers_of(fitted.sample(site)));
      loaded.save(folder / "b.dubito");
      EXPECT_TRUE(folder.read("a.dubito") == folder.read("b.dubito")) << spec.name;
    }
  }
}

TEST(Posterior, AnswersARowAloneAsInABatch) {
  const Task task = wave_task(150);
  const Tensor& x = task.data.at("x");
  for (const Method& method : {Method(), Method(Variational{})}) {
    const Posterior posterior = quick_fit(task, method);
    const std::vector<double> all = locations(posterior, x, {.draws = 5, .threads = 3});
    for (const Index row : {0, 77, 149}) {
      EXPECT_THAT(
          locations(posterior, x.rows(row, 1), {.draws = 5}),
          testing::Pointwise(testing::DoubleNear(1e-6), std::span(all).subspan(5 * row, 5)));
    }
    EXPECT_NE(all[0], all[1]);
  }
}

TEST(Posterior, AnswersAnImageAloneAsInABatch) {
  const Task task = stripe_task(20);
  const Posterior posterior = quick_fit(task, Sgld{.rate = 1e-3});
  const auto logits = [&](const Tensor& images) {
    return numbers_of(posterior.predict({{"x", images}}).parameters.at("logits"));
  };
  const std::vector<double> all = logits(task.data.at("x"));
  constexpr Index row_size = Index{6} * 3;
  for (const Index row : {0, 19}) {
    EXPECT_THAT(logits(task.data.at("x").rows(row, 1)),
                testing::Pointwise(testing::DoubleNear(1e-4),
                                   std::span(all).subspan(row_size * row, row_size)));
  }
}

TEST(Posterior, AnswersSingleRowsFromSeveralThreads) {
  const Task task = wave_task(200);
  const auto each_row = [&](const Posterior& posterior) {
    std::vector<std::vector<double>> answers;
    answers.reserve(200);
    for (Index row = 0; row < 200; ++row) {
      answers.push_back(locations(posterior, task.data.at("x").rows(row, 1)));
    }
    return answers;
  };
  const auto alone = each_row(quick_fit(task));
  const Posterior shared = quick_fit(task);
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] { EXPECT_EQ(each_row(shared), alone); });
  }
}

TEST(Posterior, GivesEveryParameterForEachRowAndDraw) {
  const Task task = wave_task(40);
  const Posterior posterior = quick_fit(task);
  const Predictive predictive = posterior.predict(task.data);
  EXPECT_EQ(predictive.family, "student-t");
  for (const char* name : {"degrees_of_freedom", "location", "scale"}) {
    EXPECT_EQ(predictive.parameters.at(name).shape(), (Shape{40, 6})) << name;
  }
  EXPECT_EQ(posterior.sample("hidden2.weight", {.draws = 99}).shape(), (Shape{6, 20, 20}));
  EXPECT_TRUE(locations(posterior, task.data.at("x").rows(0, 0)).empty());
}

TEST(Posterior, NamesWhatIsWrongWithARequest) {
  const Task task = wave_task(40);
  const Posterior posterior = quick_fit(task);
  const Tensor bad({1, 3}, std::vector{0.0, infinite, 0.0});
  EXPECT_THAT([&] { return posterior.predict({}); }, fails_with("needs \"x\""));
  EXPECT_THAT([&] { locations(posterior, vector_of({1, 2, 3})); }, fails_with("rows of shape [3]"));
  EXPECT_THAT([&] { locations(posterior, bad); }, fails_with("must be finite"));
  EXPECT_THAT([&] { return posterior.predict(task.data, {.draws = 0}); }, fails_with("draws is 0"));
  EXPECT_THAT([&] { return posterior.sample("hidden1.gates"); }, fails_with("Did you mean"));
}

/// Loads a sound file after `edit`, with its checksum made good again.
auto loading_edited(const std::function<void(TensorFile&)>& edit) {
  return [edit] {
    const ScratchFolder folder;
    quick_fit(wave_task(20)).save(folder / "sound.dubito");
    TensorFile file = read_safetensors(folder / "sound.dubito");
    edit(file);
    write_safetensors(folder / "edited.dubito", file);
    Posterior::load(folder / "edited.dubito");
  };
}

auto loading_graph_with(const std::string& from, const std::string& to) {
  return loading_edited([=](TensorFile& file) {
    std::string& graph = file.metadata.at("graph");
    graph.replace(graph.find(from), from.size(), to);
  });
}

TEST(ModelFile, IsRefusedByNameWhenItMakesNoSense) {
  EXPECT_THAT(
      loading_edited([](TensorFile& file) { file.metadata["format_version"] = "3"; }),
      fails_with("edited.dubito cannot be opened as a dubito model: it has format version 3"));
  EXPECT_THAT(loading_edited([](TensorFile& file) { file.metadata.clear(); }),
              fails_with("a safetensors file of another kind"));
  EXPECT_THAT(loading_edited([](TensorFile& file) { file.tensors.erase("draws/hidden1.bias"); }),
              fails_with("lacks draws of \"hidden1.bias\""));
  EXPECT_THAT(loading_edited([](TensorFile& file) {
                Tensor& bias = file.tensors.at("draws/hidden2.bias");
                bias = bias.rows(0, 2);
              }),
              fails_with("differ from the others"));
  EXPECT_THAT(loading_graph_with("\"matmul\"", "\"teleport\""), fails_with("the op \"teleport\""));
  EXPECT_THAT(loading_graph_with("\"matmul\"", "\"conv2d\""),
              fails_with("conv2d: has 0 attributes"));
  EXPECT_THAT(loading_graph_with("\"inputs\":[", "\"inputs\":[999,"), fails_with("come earlier"));
  EXPECT_THAT(loading_graph_with("[1,3]", "[1,4]"), fails_with("cannot multiply"));
  EXPECT_THAT(loading_graph_with("[1,3]", "[1,3.5]"), fails_with("is not a whole number"));
  EXPECT_THAT(loading_edited([](TensorFile& file) { file.metadata["fit"] = R"({"seed":2e19})"; }),
              fails_with("its \"seed\" is not a whole number"));
  EXPECT_THAT(loading_graph_with("{", "["), fails_with("\"graph\" is not valid JSON"));
  EXPECT_THAT(loading_graph_with("\"nodes\"", "\"knots\""), fails_with("malformed"));
  EXPECT_THAT(loading_graph_with("{", std::string(100'000, '[')),
              fails_with("nested more than 32"));
}

}  // namespace
}  // namespace dubito
