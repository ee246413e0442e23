#include "app/command_files.h"

#include "onnx/exported.h"
#include "posterior/contents.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

namespace fs = std::filesystem;

class Files : public Commands {
 protected:
  template <class Command>
  void expect_refusal(const Command& command, const std::string& message) {
    EXPECT_THAT([&] { output_of(command); }, fails_with(message));
  }

  template <class Command>
  void run_with_closed_output(const Command& command) {
    std::ostream closed(nullptr);
    std::ostringstream err;
    run(command, {.out = closed, .err = err, .quiet = true});
  }

  /// A model whose file is too large to be copied into memory.
  void enlarge_model() {
    PosteriorContents contents = PosteriorContents::of(Posterior::load(model_));
    Index row_bytes = 0;
    for (const auto& [name, draws] : contents.table)
      row_bytes += std::ssize(draws.bytes()) / draws.shape()[0];
    const Index rows = (Index{65} << 20) / row_bytes;
    for (auto& [name, draws] : contents.table) {
      Shape shape = draws.shape();
      const Index size = std::ssize(draws.values<float>()) / shape[0];
      shape[0] = rows;
      draws = Tensor(shape, std::vector<float>(rows * size, 0.5));
    }
    contents.record.chains = 1;
    contents.health.reset();
    PosteriorContents::wrap(contents).save(model_);
  }

  FitCommand fit_ = table_fit(houses_csv(100, 1), "price");
};

TEST_F(Files, AFitSparesItsNetworkAndTheWeightsBesideIt) {
  const std::string network = "resnet_dynamo.onnx";
  fit_.network = (folder_ / network).string();
  for (const std::string& name : {network, network + ".data"}) {
    fs::copy(exported(name), folder_ / name);
    fit_.output = folder_ / name;
    expect_refusal(fit_, name + ", which is also an input");
  }
}

TEST_F(Files, AFolderOfImagesMayHoldOutputsThatAreNotItsData) {
  fs::create_directories(folder_ / "data/cats");
  fs::create_directory(folder_ / "elsewhere");
  fs::create_directory_symlink("../elsewhere", folder_ / "data/dogs");
  const auto writing = [&](const char* name) {
    return [this, path = folder_.write(name, "earlier")] {
      require_usable({.inputs = {{"DATA", folder_ / "data"}}, .outputs = {{"-o", path}}});
    };
  };
  for (const char* name : {"data/cats/1.png", "elsewhere/2.JPG", "data/data_batch_1.bin",
                           "data/train-labels-idx1-ubyte.gz"}) {
    EXPECT_THAT(writing(name), fails_with("is also an input (DATA)")) << name;
  }
  writing("data/model.bin")();
  writing("data/cats/predictions.csv")();
}

TEST_F(Files, CheckpointsShareAFolderButNotAName) {
  fit_.options.checkpoints.folder = folder_.path();
  output_of(fit_);
  fit_.output = folder_ / "fit-0.state";
  expect_refusal(fit_, "-o and --checkpoint name the same file");
  fit_.output = model_;
  fit_.data.path = folder_.write("fit-0.draws", houses_csv(100, 1));
  expect_refusal(fit_, "--checkpoint would destroy");
}

TEST_F(Files, AComparisonSparesInputsInItsFolder) {
  fs::create_directories(folder_ / "out/state");
  CompareCommand command{.fit = fit_, .methods = {"map"}};
  command.fit.output = folder_ / "out";
  command.test = folder_.write("out/state/lock", houses_csv(20, 2));
  expect_refusal(command, "is also an input (--test)");
  EXPECT_EQ(folder_.read("out/state/lock"), houses_csv(20, 2));
}

TEST_F(Files, AClosedOutputCostsNeitherCalibrationNorReport) {
  fit_.holdout = 0.2;
  output_of(fit_);
  const std::string calibrated = folder_.read("m.dubito");
  fs::remove(model_);
  EXPECT_THAT([&] { run_with_closed_output(fit_); }, fails_with("standard output"));
  EXPECT_TRUE(folder_.read("m.dubito") == calibrated);

  const EvaluateCommand evaluation{.query = query(houses_csv(20, 2)), .report = folder_ / "r.html"};
  EXPECT_THAT([&] { run_with_closed_output(evaluation); }, fails_with("standard output"));
  EXPECT_TRUE(fs::exists(evaluation.report));
}

TEST_F(Files, AnOpenModelPredictsRightlyOrNotAtAllOnceOverwritten) {
  output_of(fit_);
  const auto spoil = [&] {
    const std::string junk(fs::file_size(model_), '\xff');
    std::fstream(model_, std::ios::in | std::ios::out | std::ios::binary) << junk;
  };
  const auto draws_of = [](const Posterior& posterior) {
    const std::string site = PosteriorContents::of(posterior).latents.begin()->first;
    const Tensor draws = posterior.sample(site, {.draws = 4});
    return std::vector(draws.bytes().begin(), draws.bytes().end());
  };
  const Posterior small = Posterior::load(model_);
  const auto expected = draws_of(small);
  spoil();
  EXPECT_EQ(draws_of(small), expected);

  small.save(model_);
  enlarge_model();
  const Posterior renamed_over = Posterior::load(model_);
  renamed_over.save(model_);
  fs::last_write_time(model_, fs::last_write_time(model_) - std::chrono::hours(1));
  const Posterior large = Posterior::load(model_);
  spoil();
  EXPECT_NO_THROW(draws_of(renamed_over));
  EXPECT_THAT([&] { draws_of(large); }, fails_with("was overwritten while it was in use"));
  EXPECT_THAT([&] { large.save(folder_ / "copy"); }, fails_with("was overwritten"));
}

}  // namespace
}  // namespace dubito
