// What export refuses or warns of. tests/python/test_export.py checks its numbers.

#include "app/export/export.h"

#include <fmt/format.h>

#include "app/export/state_dict.h"
#include "dubito/dubito.h"
#include "support/commands.h"
#include "support/errors.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;

class Export : public Commands {
 protected:
  /// Forty shops have two rows each, so the model holds their names as hashes.
  void fit_shops(const std::string& likelihood = "normal") {
    std::string text = "shop,x,y\n";
    for (int i = 0; i < 80; ++i) text += fmt::format("s{},{},{}\n", i % 40, i * 0.37, i * 7 % 31);
    FitCommand command = table_fit(text, "y", 20);
    command.likelihood = likelihood;
    output_of(command);
  }

  auto exporting(const std::string& file, const ExportOptions& options = {}) {
    return [=, this] { output_of(ExportCommand{model_, folder_ / file, options}); };
  }

  /// A model of three rows, whose outcome `build` makes from an input and a weight.
  void fit_by_hand(const std::function<Distribution(Model&, const Value&, const Value&)>& build) {
    Model model;
    const Value x = model.input("x", {});
    const Value w = model.random("w", Normal(0, 1));
    model.random("y", build(model, x, w));
    const Tensor numbers({3}, std::vector{0.2, 0.4, 0.7});
    fit(model, {{"x", numbers}, {"y", numbers}}, Variational{}, {.steps = 5, .threads = 1})
        .save(model_);
  }

  /// As if it were imported, with its weight under that name.
  PosteriorContents imported_as(const std::string& name, const std::string& method = "vi") {
    fit_by_hand([](Model&, const Value& x, const Value& w) { return Normal(w * x, 1); });
    PosteriorContents contents = PosteriorContents::of(Posterior::load(model_));
    contents.latents = {{name, contents.latents.at("w")}};
    contents.record.network = "net.onnx on inputs as they are";
    contents.record.method = method;
    return contents;
  }
};

TEST_F(Export, ChecksItsFlagsAndNeverReplacesTheModel) {
  fit_shops();
  EXPECT_THAT(exporting("m.pt"), fails_with("must end in .onnx"));
  EXPECT_THAT(exporting("m.onnx", {.level = 90}), fails_with("--level is 90"));
  EXPECT_THAT(exporting("m.onnx", {.draws = {.draws = 0}}), fails_with("draws is 0"));
  EXPECT_THAT(exporting("m.onnx", {.draws = {.deterministic = true}}),
              fails_with("--deterministic"));
  EXPECT_THAT(exporting("m.safetensors", {.names = folder_ / "train.csv"}),
              fails_with("--names is for"));
  EXPECT_THAT(exporting("m.onnx", {.names = folder_.write("other.csv", "a,b\n1,2\n")}),
              fails_with("--names must be a table"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "m.onnx"));

  std::filesystem::create_symlink(model_, folder_ / "link.onnx");
  EXPECT_THAT(exporting("link.onnx"), fails_with("MODEL"));
}

TEST_F(Export, RefusesHashedNamesUntilATableSpellsThemOut) {
  fit_shops();
  EXPECT_THAT(exporting("m.onnx"), fails_with("40 rare names of \"shop\" only as hashes"));
  exporting("m.onnx", {.names = folder_.write("some.csv", "shop,x\ns1,0\nS2,0\nother,0\n")})();
  EXPECT_THAT(warnings_, HasSubstr("38 rare names"));
  exporting("m.onnx", {.names = folder_ / "train.csv"})();
  EXPECT_EQ(warnings_, "");
}

TEST_F(Export, NamesTheColumnsThatItLeavesOut) {
  fit_shops("poisson");
  exporting("m.onnx", {.names = folder_ / "train.csv"})();
  EXPECT_THAT(warnings_, HasSubstr("\"lower\" and \"upper\" are left out"));
}

TEST_F(Export, RefusesFreeText) {
  fit_shops();
  PosteriorContents contents = PosteriorContents::of(Posterior::load(model_));
  contents.encoding->columns[0].kind = ColumnEncoding::Kind::text;
  EXPECT_THAT([&] { export_model(PosteriorContents::wrap(contents), folder_ / "m.onnx"); },
              fails_with("the column \"shop\" is free text"));
}

TEST_F(Export, RefusesWhatAHandWrittenModelDoesThatOnnxCannot) {
  fit_by_hand([](Model&, const Value& x, const Value& w) { return Normal(w * lgamma(x), 1); });
  EXPECT_THAT(exporting("m.onnx"), fails_with("computes \"lgamma\" for each row"));
  EXPECT_THAT(exporting("m.safetensors"), fails_with("was written by hand"));
  fit_by_hand([](Model&, const Value& x, const Value& w) { return Uniform(-exp(w * x), 1); });
  EXPECT_THAT(exporting("m.onnx"), fails_with("but \"y\" is uniform"));
  fit_by_hand([](Model&, const Value& x, const Value& w) { return StudentT(3 + x, w, 1); });
  EXPECT_THAT(exporting("m.onnx"), fails_with("degrees_of_freedom of \"y\" vary by row"));
  fit_by_hand([](Model&, const Value& /*x*/, const Value& w) { return Normal(w, 1); });
  EXPECT_THAT(exporting("m.onnx"), fails_with("\"y\" depends on no input"));
  fit_by_hand([](Model& model, const Value& x, const Value& w) {
    return Normal(model.random("z", Normal(w * x, 1)), 1);
  });
  EXPECT_THAT(exporting("m.onnx"), fails_with("\"z\" is drawn anew for each row"));
}

TEST_F(Export, RefusesDrawsThatNoModuleCouldLoad) {
  fit_shops();
  EXPECT_THAT(exporting("m.safetensors"), fails_with("has the network \"gated:16\""));

  std::vector<std::string> warnings;
  const auto writing = [&](const PosteriorContents& contents) {
    return [&warnings, contents] { return state_dicts(contents, {.draws = 3}, warnings); };
  };
  for (const char* name : {"conv.weight:folded", "onnx::MatMul_12", "val_7", "184"}) {
    EXPECT_THAT(writing(imported_as(name)),
                fails_with(fmt::format("\"{}\" is no parameter of the module", name)));
  }
  EXPECT_THAT(writing(imported_as("words.weight:head.weight")),
              fails_with("several layers share \"words.weight\""));
  EXPECT_THAT(writing(imported_as("fc.weight", "dropout")), fails_with("are masks"));

  for (const char* name : {"fc.weight", "weight_ih_l0", "w1", "blocks.gamma_1"})
    EXPECT_EQ(writing(imported_as(name))().tensors.at(name).shape(), Shape{3});
  EXPECT_TRUE(warnings.empty());
  writing(imported_as("fc.weight", "laplace"))();
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("made linear")));
}

}  // namespace
}  // namespace dubito
