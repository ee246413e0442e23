// Adds to a folder each stored model that it lacks, with what this release predicts from it. It
// never replaces one. The folder is named after the format's version.
//
//   build/release/make_stored_models tests/stored/2

#include <iostream>

#include "app/commands.h"
#include "app/paths.h"
#include "dubito/dubito.h"
#include "onnx/exported.h"
#include "onnx/onnx_bytes.h"
#include "predictive/likelihoods/likelihood.h"
#include "storage/safetensors.h"
#include "support/bar_images.h"
#include "support/made_tables.h"
#include "support/npz_bytes.h"
#include "support/random_graph.h"
#include "support/snapshot.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

void add_file(const fs::path& path, const std::string& bytes) {
  if (!fs::exists(path)) write_file(path, bytes);
}

/// With a number, a category, a date, a truth and missing cells.
std::string sales_csv() {
  std::string text = "area,place,sold,garden,grade,price\n";
  for (int row = 0; row < 24; ++row) {
    const int area = 50 + row * 37 % 100;
    text += fmt::format("{},{},2020-{:02}-{:02},{},{},{}\n", row == 5 ? "NA" : std::to_string(area),
                        row == 7       ? ""
                        : row % 3 == 0 ? "town"
                                       : "country",
                        1 + row * 5 % 12, 1 + row * 11 % 28, row % 4 == 0 ? "yes" : "no",
                        "abc"[area / 34 % 3], 100.5 + area + row * 7 % 13);
  }
  return text;
}

void add_data() {
  add_file("sales.csv", sales_csv());
  std::string pixels;
  for (int row = 0; row < 6; ++row) pixels += banded_image(row, 6 * 6 * 3);
  const std::string labels = npy_doubles({6}, {0, 1, 2, 0, 1, 2});
  add_file("images.npz", npz_bytes({{"x", npy_bytes("|u1", {6, 6, 6, 3}, pixels)}, {"y", labels}}));
  add_file("points.npz", npz_bytes({{"x", npy_doubles({4, 2}, {0, 1, 2, 1, 1, 3, 4, 2})},
                                    {"y", npy_doubles({4}, {-1.1, 3.2, -0.9, 5.8})}}));
  add_file("sequences.npz", npz_bytes({{"x", npy_doubles({6, 3, 2}, normal_numbers(Key(1), 36))},
                                       {"y", labels},
                                       {"length", npy_doubles({6}, {1, 2, 3, 3, 2, 1})}}));
}

/// The model is DATA-`kind`.dubito, and its predictions DATA-`kind`.csv.
void add_fit(const std::string& kind, FitCommand fit) {
  const std::string name = fit.data.path.stem().string() + '-' + kind;
  fit.output = name + ".dubito";
  if (fs::exists(fit.output)) return;
  fit.options.steps = fit.options.steps.value_or(200);
  const Console console{.out = std::cout, .err = std::cerr, .quiet = true};
  run(fit, console);
  run(
      PredictCommand{
          {.model = fit.output, .data = {fit.data.path.filename()}, .draws = {.draws = 4}},
          name + ".csv"},
      console);
}

void add_fits() {
  const FitCommand price{
      .data = {"sales.csv"}, .targets = {"price"}, .network = "gated:3", .options = {.keep = 4}};
  add_fit("default", price);
  for (const char* method : {"dropout", "vi", "laplace"}) {
    add_fit(method,
            {.data = price.data, .targets = price.targets, .network = "mlp:3", .method = method});
  }
  FitCommand targets = price;
  targets.targets = {"price", "area"};
  targets.likelihood = "normal-varying";
  targets.options.precision = Precision::float64;
  targets.holdout = 0.5;
  add_fit("calibrated-targets", targets);
  FitCommand classes = price;
  classes.targets = {"grade"};
  classes.holdout = 0.5;
  classes.by_class = true;
  add_fit("calibrated-classes", classes);
  add_fit("ensemble", {.data = {"images.npz"},
                       .network = "conv:2:3,pool:2",
                       .method = "ensemble",
                       .options = {.chains = 2}});
  const ScratchFolder folder;
  const OnnxBytes network =
      OnnxBytes({0, 2}).floats("W", {2, 1}, {2, -1}).node("MatMul", {"x", "W"});
  add_fit("imported", {.data = {"points.npz"},
                       .network = folder.write("net.onnx", network.bytes()),
                       .options = {.keep = 4}});
  add_fit("lstm", {.data = {"sequences.npz"}, .network = "lstm:2", .method = "map"});
  add_fit("gru", {.data = {"sequences.npz"}, .network = "gru:2", .method = "laplace"});
}

/// Each likelihood, and a table with a calendar, many levels, units and gaps. Its new rows lie
/// beyond the training rows.
void add_table_fits() {
  fs::create_directory("likelihoods");
  fs::current_path("likelihoods");
  const ScratchFolder folder;
  const fs::path training = folder.write("visits.csv", made_csv(240, "train", everything_row));
  add_file("visits.csv", made_csv(24, "test", strange_row));
  const FitCommand visits{.data = {training},
                          .targets = {"y"},
                          .task = Task::regression,
                          .network = "mlp:3",
                          .options = {.keep = 4}};
  for (const char* likelihood : {"mixture", "poisson", "negative-binomial", "tweedie", "ordinal"}) {
    FitCommand fit = visits;
    fit.likelihood = likelihood;
    if (likelihood_named(likelihood).has_log_link) fit.roles.exposure = "days";
    add_fit(likelihood, fit);
  }
  FitCommand calibrated = visits;
  calibrated.holdout = 0.3;
  add_fit("calibrated", calibrated);

  add_file("shares.csv", made_csv(24, "train", [](MadeRow& row) {
             row.set("y", 1 / (1 + std::exp(row.input("x") + row.normal("noise"))));
           }));
  for (const char* likelihood : {"gamma", "log-normal", "beta"}) {
    add_fit(likelihood, {.data = {"shares.csv"},
                         .targets = {"y"},
                         .network = "mlp:3",
                         .likelihood = likelihood,
                         .options = {.keep = 4}});
  }
  fs::current_path("..");
}

/// Models that doubt unfamiliar rows, some of which are among those that they predict.
void add_novelty_fits() {
  fs::create_directory("novelty");
  fs::current_path("novelty");
  const ScratchFolder folder;
  add_file("bars.npz", bar_images(12, "test", /*with_noise=*/true));
  for (const Task task : {Task::classification, Task::regression}) {
    add_fit(word_for(task), {.data = {folder.write("bars.npz", bar_images(240, "train"))},
                             .task = task,
                             .network = "conv:4:3,norm,res:3,pool:2",
                             .options = {.keep = 4}});
  }
  add_file("visits.csv", made_csv(24, "test", strange_row));
  add_fit("shop", {.data = {folder.write("visits.csv", made_csv(240, "train", everything_row))},
                   .targets = {"shop"},
                   .network = "mlp:3",
                   .options = {.keep = 4}});
  fs::current_path("..");
}

/// Trees, splines and text, and the correlation of two targets.
void add_boosted_fits() {
  fs::create_directory("boosted");
  fs::current_path("boosted");
  const MakeRow make = [](MadeRow& row) {
    const double x = row.input("x");
    const auto mood = row.key.with("mood").bits() % 3;
    row.cells["note"] = fmt::format("Mood {} of guest {}", mood, row.key.bits() % 10'000);
    row.cells["y"] = x + row.normal("slip") / 2 > 1 ? "late" : fmt::format("mood {}", mood);
    row.set("v", row.set("u", x + row.normal("u")) + row.normal("v"));
  };
  add_file("stays.csv", made_csv(24, "test", make) + "\"\",0,0,,late\n");
  const ScratchFolder folder;
  FitCommand fit{.data = {folder.write("stays.csv", made_csv(240, "train", make))},
                 .targets = {"y"},
                 .network = "boosted:3",
                 .options = {.keep = 4}};
  add_fit("classes", fit);
  fit.targets = {"u", "v"};
  add_fit("targets", fit);
  fs::current_path("..");
}

/// Named inputs, and a class for each token, each pixel or each of several labels.
void add_network_fits() {
  fs::create_directory("networks");
  fs::current_path("networks");
  const auto npy_of = [](const Tensor& array) {
    return npy_doubles(array.shape(), numbers_of(array));
  };
  const auto classes = [](const Shape& shape) {
    std::vector<std::int64_t> labels(element_count(shape));
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = i % 5 % 2;
    return npy_bytes("<i8", shape, raw_bytes(labels));
  };
  const Data tokens = exported_tokens();
  add_file("words.npz", npz_bytes({{"input_ids", npy_of(tokens.at("input_ids"))},
                                   {"attention_mask", npy_of(tokens.at("attention_mask"))},
                                   {"y", npy_doubles({3}, {0, 1, 2})}}));
  add_fit("bert", {.data = {"words.npz"},
                   .network = exported("bert_dynamo.onnx"),
                   .options = {.keep = 4},
                   .import = {.random_layers = 1, .prior_width = 0.3}});
  add_file("tags.npz", npz_bytes({{"x", npy_of(tokens.at("input_ids"))}, {"y", classes({3, 7})}}));
  add_fit("transformer",
          {.data = {"tags.npz"}, .network = "embed:20:4,transformer:4:2", .method = "map"});
  add_file("masks.npz",
           npz_bytes({{"x", npy_of(with_channels_last(exported_inputs({3, 8, 12})).rows(0, 2))},
                      {"y", classes({2, 8, 12})}}));
  add_fit("unet",
          {.data = {"masks.npz"}, .network = exported("unet_dynamo.onnx"), .method = "map"});
  add_file("topics.npz", npz_bytes({{"x", npy_doubles({8, 2}, normal_numbers(Key(2), 16))},
                                    {"y", classes({8, 3})}}));
  add_fit("labels", {.data = {"topics.npz"}, .network = "mlp:3", .options = {.keep = 4}});
  fs::current_path("..");
}

void add_posterior(const std::string& name, const Posterior& posterior, const Data& rows) {
  if (fs::exists(name + ".dubito")) return;
  posterior.save(name + ".dubito");
  write_safetensors(name + ".safetensors", {snapshot(posterior, rows), {}});
}

void add_programs() {
  Model model;
  const Value scale = model.random("scale", HalfNormal(1));
  const Value effects = model.random("effects", Normal(0, scale), {3});
  model.random("count", Poisson(exp(gather(effects, model.input("group")))));
  const Data data{{"group", Tensor({4}, std::vector<float>{0, 1, 2, 1})},
                  {"count", Tensor({4}, std::vector<float>{1, 4, 0, 6})}};
  add_posterior("program-nuts", fit(model, data, Method("nuts"), {.keep = 2, .chains = 2}), data);
  add_posterior("program-flow",
                fit(model, data, Variational{.guide = flow("*", {1, 2})}, {.steps = 200}), data);

  const RandomGraph graph{Key(0)};
  add_posterior(fmt::format("ops-{}", stored_ops().size()), graph.posterior(), graph.data());
}

}  // namespace
}  // namespace dubito

int main(int count, char** words) {
  try {
    std::filesystem::current_path(count == 2 ? words[1] : "");
    dubito::add_data();
    dubito::add_fits();
    dubito::add_table_fits();
    dubito::add_novelty_fits();
    dubito::add_boosted_fits();
    dubito::add_network_fits();
    dubito::add_programs();
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\nUsage: make_stored_models FOLDER\n";
    return 1;
  }
}
