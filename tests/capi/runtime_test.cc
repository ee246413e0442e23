#include "dubito/runtime.h"

#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "capi/allocations.h"
#include "core/text.h"
#include "dubito/dubito.h"
#include "onnx/exported.h"
#include "support/commands.h"
#include "support/made_tables.h"
#include "support/npz_bytes.h"
#include "support/picture_bytes.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Numbers = std::vector<double>;

class Runtime : public Commands {
 protected:
  void TearDown() override { dubito_close(served_); }

  void open() {
    dubito_close(served_);
    served_ = dubito_open(model_.c_str());
    ASSERT_NE(served_, nullptr) << dubito_last_error();
  }

  void serve(const FitCommand& fit) {
    output_of(fit);
    open();
  }

  /// Of a plain table with a header.
  Numbers read_cells(const std::string& text) {
    const std::vector<std::string> lines = split(trimmed(text), '\n');
    const std::vector<std::string> names = split(lines[0], ',');
    Numbers inputs;
    for (const std::string& line : std::span(lines).subspan(1)) {
      for (std::size_t i = 0; const dubito_field* field = dubito_input(served_, i); ++i) {
        const std::string cell =
            split(line, ',').at(std::ranges::find(names, field->name) - names.begin());
        EXPECT_EQ(dubito_read_cell(served_, i, cell.c_str(), &inputs.emplace_back()), 0);
      }
    }
    return inputs;
  }

  Numbers outputs_for(const Numbers& inputs, const dubito_options* options = nullptr) {
    const std::size_t rows = inputs.size() / dubito_input_width(served_);
    Numbers outputs(rows * dubito_output_width(served_));
    EXPECT_EQ(dubito_predict(served_, inputs.data(), rows, options, outputs.data()), 0)
        << dubito_last_error();
    return outputs;
  }

  /// Every column of one target that the command prints, to its nine digits; then no allocation.
  void expect_as_command(const Query& query, const Numbers& inputs) {
    const Table table = predict(query);
    const dubito_options options{.level = query.level,
                                 .draws = static_cast<std::uint64_t>(query.draws.draws.value_or(0)),
                                 .seed = query.draws.seed,
                                 .reserved = {}};
    Numbers outputs = outputs_for(inputs, &options);
    const std::size_t width = dubito_output_width(served_);
    ASSERT_EQ(outputs.size(), table.rows() * width);
    for (const Column& column : table.columns) {
      if (column.name().starts_with("joint_")) break;
      if (column.name() == "file") continue;
      const dubito_field* field = dubito_find_output(served_, column.name().c_str());
      ASSERT_NE(field, nullptr) << dubito_last_error();
      for (Index row = 0; row < table.rows(); ++row) {
        expect_cell(*field, &outputs[row * width + field->offset], column.spelling(row));
      }
    }
    const Index before = allocations();
    dubito_predict(served_, inputs.data(), table.rows(), &options, outputs.data());
    EXPECT_EQ(allocations(), before);
  }

  void expect_cell(const dubito_field& field, const double* values, const std::string& cell) {
    if (field.rank == 1) {
      const std::vector<std::string> members = split(cell, '|');
      for (std::size_t k = 0; k < field.size; ++k) {
        EXPECT_EQ(values[k], std::ranges::count(members, dubito_output(served_, 0)->categories[k]));
      }
    } else if (field.category_count > 0) {
      EXPECT_EQ(field.categories[static_cast<Index>(*values)], cell);
    } else {
      EXPECT_NEAR(*values, std::stod(cell), 1e-8 * std::abs(*values)) << field.name;
    }
  }

  dubito_model* served_ = nullptr;
};

TEST_F(Runtime, GivesWhatTheCommandDoesForEveryKindOfColumnAndLikelihood) {
  const std::string rows = made_csv(20, "test", strange_row);
  for (const std::string likelihood : {"mixture", "student-t", "tweedie", "ordinal", "poisson"}) {
    SCOPED_TRACE(likelihood);
    FitCommand fit = table_fit(made_csv(300, "train", everything_row), "y", 30);
    fit.options.keep = 4;
    fit.likelihood = likelihood;
    if (likelihood == "mixture") fit.holdout = 0.25;
    if (likelihood == "poisson") fit.roles.exposure = "days";
    serve(fit);
    expect_as_command(query(rows), read_cells(rows));
  }
}

TEST_F(Runtime, GivesTheQuantilesAndChancesThatTheCommandDoes) {
  FitCommand fit = table_fit(houses_csv(90, 1), "price,area", 30);
  fit.holdout = 0.3;
  serve(fit);
  const Numbers probabilities{0.1, 0.5};
  const double above = 100;
  const Table table = parse_csv(output_of(
      PredictCommand{.query = query(houses_csv(20, 2)), .tails = {probabilities, above}}));
  constexpr std::size_t joint_columns = 5;
  const std::span added = std::span(table.columns).last(6 + joint_columns).first(6);
  EXPECT_EQ(added.front().name(), "q0.1_price");
  EXPECT_EQ(added.back().name(), "p_above_area");

  const Numbers inputs = read_cells(houses_csv(20, 2));
  Numbers outputs(20 * added.size());
  ASSERT_EQ(dubito_predict_tails(served_, inputs.data(), 20, nullptr, probabilities.data(), 2,
                                 &above, 1, outputs.data()),
            0);
  for (Index i = 0; i < std::ssize(outputs); ++i) {
    EXPECT_NEAR(outputs[i], std::stod(added[i % 6].spelling(i / 6)), 1e-8 * std::abs(outputs[i]));
  }
  EXPECT_EQ(dubito_predict_tails(served_, inputs.data(), 1, nullptr, &above, 1, nullptr, 0,
                                 outputs.data()),
            -1);
  EXPECT_THAT(dubito_last_error(), HasSubstr("between 0 and 1"));
}

TEST_F(Runtime, PredictsARegressionAsTheCommandDoes) {
  const std::string few = "place,area\ntown,80\nmoon,1e6\nNA,\n";
  for (const char* method : {"recast-adaptive", "vi", "dropout"}) {
    FitCommand fit = table_fit(houses_csv(90, 1), "price", 30);
    fit.method = method;
    if (fit.method != "recast-adaptive") fit.options.keep.reset();
    if (fit.method == "vi") fit.holdout = 0.3;
    if (fit.method == "dropout") fit.options.precision = Precision::float64;
    serve(fit);
    expect_as_command(query(few), read_cells(few));
    expect_as_command(query(houses_csv(1, 2)), read_cells(houses_csv(1, 2)));
    Query many = query(houses_csv(70, 2));
    many.level = 0.5;
    many.draws = {.draws = 7, .seed = 3, .threads = 1};
    expect_as_command(many, read_cells(houses_csv(70, 2)));
  }
}

TEST_F(Runtime, TakesANumberThatMarkedMissingCellsForOne) {
  FitCommand fit = table_fit(houses_csv(90, 1), "price", 30);
  fit.data.table.missing = {"0"};
  serve(fit);
  ASSERT_STREQ(dubito_input(served_, 0)->name, "area");
  const std::string first_place = dubito_input(served_, 1)->categories[0];
  expect_as_command(query("area,place\n0," + first_place + "\n"), {0, 0});
}

TEST_F(Runtime, PredictsSeveralTargetsAsTheCommandDoes) {
  FitCommand fit = table_fit(houses_csv(90, 1), "price,area", 30);
  fit.holdout = 0.3;
  serve(fit);
  expect_as_command(query(houses_csv(5, 2)), read_cells(houses_csv(5, 2)));
}

TEST_F(Runtime, PredictsClassesAsTheCommandDoes) {
  FitCommand fit = table_fit(species_csv(120, 1), "species", 30);
  const std::string rows = species_csv(20, 2) + "5,0,a\n15,0,a\n";
  for (const bool calibrated : {false, true}) {
    if (calibrated) fit.holdout = 0.4;
    fit.by_class = calibrated;
    serve(fit);
    expect_as_command(query(rows), read_cells(rows));
  }
}

TEST_F(Runtime, PredictsImagesAsTheCommandDoes) {
  write_idx_part(folder_, "train", 9);
  write_idx_part(folder_, "t10k", 3);
  serve(image_fit(4));
  const dubito_field& image = *dubito_input(served_, 0);
  EXPECT_THAT(Shape(image.shape, image.shape + image.rank), ElementsAre(12, 12, 1));
  Numbers pixels;
  for (int row = 0; row < 3; ++row) {
    for (const char pixel : banded_image(row, 144))
      pixels.push_back(static_cast<std::uint8_t>(pixel));
  }
  expect_as_command(query_at(folder_.path()), pixels);
}

std::vector<std::uint8_t> speckles(int count) {
  std::vector<std::uint8_t> samples(count);
  for (int i = 0; i < count; ++i) samples[i] = Key(count).with(i).bits() % 256;
  return samples;
}

class RuntimeOfPictures : public Runtime {
 protected:
  /// Of every kind and of many sizes, in the order in which the command reads them.
  void SetUp() override {
    files_ = {png_bytes(31, 57, speckles(31 * 57 * 3), {PNG_COLOR_TYPE_RGB}),
              png_bytes(5, 4, speckles(5 * 4 * 4), {PNG_COLOR_TYPE_RGBA}),
              png_bytes(20, 9, speckles(20 * 9 * 2), {.depth = 16}),
              jpeg_bytes(40, 23, speckles(40 * 23 * 3), exif_with_orientation(6)),
              jpeg_bytes(160, 200, speckles(160 * 200 * 3)),  // The decoder shrinks this one.
              jpeg_bytes(13, 18, speckles(13 * 18))};
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const std::string label = fmt::format("pictures/{}", i / 2);
      std::filesystem::create_directories(folder_ / label);
      folder_.write(fmt::format("{}/{}.{}", label, i, i < 3 ? "png" : "jpg"), files_[i]);
    }
  }

  void serve_pictures(const std::string& network, double crop) {
    FitCommand fit{.data = {folder_ / "pictures"},
                   .output = model_,
                   .network = network,
                   .method = "map",
                   .options = {.steps = 2, .threads = 1},
                   .image_size = {13, 18}};
    if (network.ends_with(".onnx")) fit.import.crop = crop;
    serve(fit);
  }

  Numbers row_of(const std::string& file) {
    Numbers row(dubito_input_width(served_));
    EXPECT_EQ(dubito_read_picture(served_, file.data(), file.size(), row.data()), 0)
        << dubito_last_error();
    return row;
  }

  std::vector<std::string> files_;
  const std::string network_ = exported("mobilenet_dynamo.onnx");
};

TEST_F(RuntimeOfPictures, ReadsAFileAsTheCommandDoes) {
  std::set<Numbers> readings;
  for (const auto& [network, crop] :
       {std::pair<std::string, double>{"conv:2:3", 0}, {network_, 0}, {network_, 0.75}}) {
    serve_pictures(network, crop);
    Numbers inputs;
    for (const std::string& file : files_) {
      for (const double pixel : row_of(file)) inputs.push_back(pixel);
    }
    expect_as_command(query_at(folder_ / "pictures"), inputs);
    readings.insert(inputs);
  }
  EXPECT_EQ(readings.size(), 2);
}

TEST_F(RuntimeOfPictures, AllocatesForOnlyTheFirstCallOfTwoToSixteenRows) {
  for (const auto& [first, later] : {std::pair{2, 16}, {16, 2}}) {
    serve_pictures(network_, 0);
    const Numbers inputs(16 * dubito_input_width(served_));
    Numbers outputs(16 * dubito_output_width(served_));
    EXPECT_EQ(dubito_predict(served_, inputs.data(), first, nullptr, outputs.data()), 0);
    const Index before = allocations();
    EXPECT_EQ(dubito_predict(served_, inputs.data(), later, nullptr, outputs.data()), 0);
    EXPECT_EQ(allocations(), before);
  }
}

TEST_F(Runtime, TakesAnyRowsOfALargeNetworkOneAtATime) {
  constexpr int rows = 18;
  const std::vector<std::uint8_t> pixels = speckles(rows * 40 * 40);
  Numbers labels(rows);
  std::fill_n(labels.begin(), rows / 2, 1);
  const auto file =
      folder_.write("x.npz", npz_bytes({{"x", npy_bytes("|u1", {rows, 40, 40}, raw_bytes(pixels))},
                                        {"y", npy_doubles({rows}, labels)}}));
  serve({.data = {file},
         .output = model_,
         .network = "conv:40:3,conv:40:5,pool:8",
         .method = "map",
         .options = {.steps = 1, .threads = 1}});
  const Numbers inputs(pixels.begin(), pixels.end());
  expect_as_command(query_at(file), inputs);
  const Numbers all = outputs_for(inputs);
  EXPECT_EQ(outputs_for({inputs.end() - 1'600, inputs.end()}),
            Numbers(all.end() - std::ssize(all) / rows, all.end()));
}

TEST_F(RuntimeOfPictures, ReadsPixelsAsItDoesTheirFile) {
  serve_pictures(network_, 0.75);
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGBA};
  for (int channels = 1; channels <= 4; ++channels) {
    const std::ptrdiff_t line = 21 * std::ptrdiff_t{channels};
    std::vector<std::uint8_t> pixels = speckles(30 * 21 * channels);
    const Numbers expected = row_of(png_bytes(30, 21, pixels, {types.at(channels - 1)}));
    const auto read = [&](std::size_t stride) {
      Numbers row(expected.size());
      EXPECT_EQ(dubito_read_pixels(served_, pixels.data(), 30, 21, channels, stride, row.data()),
                0);
      return row;
    };
    EXPECT_EQ(read(0), expected);
    for (int y = 29; y > 0; --y) pixels.insert(pixels.begin() + y * line, 5, 0);
    EXPECT_EQ(read(line + 5), expected);
  }
}

TEST_F(RuntimeOfPictures, SaysWhyOneCannotBeReadAndLeavesTheRow) {
  serve_pictures("conv:2:3", 0);
  const Numbers untouched(dubito_input_width(served_), -1);
  Numbers row = untouched;
  const auto expect_failure = [&](int status, const std::string& message) {
    EXPECT_EQ(status, -1) << message;
    EXPECT_THAT(dubito_last_error(), HasSubstr(message));
    EXPECT_EQ(row, untouched);
  };
  const auto read = [&](const std::string& file) {
    return dubito_read_picture(served_, file.data(), file.size(), row.data());
  };
  expect_failure(read(""), "dubito_read_picture: the picture cannot be read: it is empty.");
  expect_failure(read("GIF89a"), "neither a PNG nor a JPEG");
  expect_failure(read(files_[0].substr(0, 900)), "it is damaged");
  expect_failure(read(files_[4].substr(0, 900)), "it is damaged");
  expect_failure(dubito_read_picture(served_, nullptr, 1, row.data()), "bytes is null");
  expect_failure(dubito_read_picture(served_, "x", 1, nullptr), "inputs is null");

  const std::vector<std::uint8_t> pixels = speckles(12);
  const auto give = [&](size_t height, size_t width, size_t channels, size_t stride) {
    return dubito_read_pixels(served_, pixels.data(), height, width, channels, stride, row.data());
  };
  expect_failure(give(0, 4, 3, 0), "it has 0 x 4 pixels");
  expect_failure(give(SIZE_MAX, 1, 3, 0), "from 1 to a million");
  expect_failure(give(20'000, 20'000, 3, 0), "the limit is 250 million");
  expect_failure(give(1, 1, 5, 0), "it has 5 channels");
  expect_failure(give(2, 2, 3, 5), "its stride is 5, but a line has 6 bytes");

  const std::string arrays =
      npz_bytes({{"x", npy_bytes("|u1", {2, 3, 3, 2}, raw_bytes(speckles(36)))},
                 {"y", npy_doubles({2}, {0, 1})}});
  serve({.data = {folder_.write("x.npz", arrays)},
         .output = model_,
         .network = "conv:2:3",
         .method = "map",
         .options = {.steps = 2}});
  expect_failure(read(files_[0]), "takes images of 2 channels, but a picture has 1 or 3");
  serve(table_fit(houses_csv(30, 1), "price", 10));
  expect_failure(read(files_[0]), "was not fitted on images");
}

TEST_F(Runtime, PredictsNamedInputsAsTheCommandDoes) {
  std::map<std::string, std::string> arrays{{"y", npy_doubles({3}, {0, 1, 2})}};
  const Data tokens = exported_tokens();
  for (const auto& [name, array] : tokens)
    arrays[name] = npy_bytes("<f4", array.shape(),
                             raw_bytes(std::vector(array.bytes().begin(), array.bytes().end())));
  const auto file = folder_.write("text.npz", npz_bytes(arrays));
  serve({.data = {file},
         .output = model_,
         .network = exported("bert_dynamo.onnx"),
         .method = "map",
         .options = {.steps = 2, .threads = 1}});
  const std::size_t width = dubito_input_width(served_);
  Numbers inputs(3 * width);
  for (std::size_t k = 0; const dubito_field* field = dubito_input(served_, k); ++k) {
    for (Index i = 0; i < 21; ++i)
      inputs[i / 7 * width + field->offset + i % 7] = tokens.at(field->name)[i];
  }
  expect_as_command(query_at(file), inputs);

  Numbers outputs(3 * dubito_output_width(served_));
  inputs.back() = 0.5;
  EXPECT_EQ(dubito_predict(served_, inputs.data(), 3, nullptr, outputs.data()), -1);
  EXPECT_THAT(dubito_last_error(),
              HasSubstr("row 2, input \"attention_mask\": 0.5 is not a whole number"));
}

TEST_F(Runtime, RefusesAModelOfManyClassesARow) {
  output_of(table_fit("x,a,b\n1,0,1\n2,1,1\n3,1,0\n4,0,0\n", "a,b", 10));
  EXPECT_EQ(dubito_open(model_.c_str()), nullptr);
  EXPECT_THAT(dubito_last_error(), HasSubstr("gives one for each of several labels"));

  const std::string arrays = npz_bytes({{"x", npy_doubles({2, 3}, {1, 2, 3, 3, 1, 0})},
                                        {"y", npy_doubles({2, 3}, {0, 1, 2, 2, 0, 1})}});
  output_of(FitCommand{.data = {folder_.write("x.npz", arrays)},
                       .output = model_,
                       .task = Task::classification,
                       .network = "embed:4:2",
                       .method = "map",
                       .options = {.steps = 2}});
  EXPECT_EQ(dubito_open(model_.c_str()), nullptr);
  EXPECT_THAT(dubito_last_error(), HasSubstr("gives one for each token or pixel"));
}

TEST_F(Runtime, PredictsSequencesAsTheCommandDoes) {
  const auto file = folder_.write(
      "x.npz",
      npz_bytes({{"x", npy_doubles({2, 3, 2}, {1, 2, 3, NAN, 5, 6, 7, 8, NAN, NAN, NAN, NAN})},
                 {"y", npy_doubles({2}, {0, 1})},
                 {"length", npy_doubles({2}, {3, 1})}}));
  serve({.data = {file},
         .output = model_,
         .network = "gru:3",
         .method = "map",
         .options = {.steps = 3}});
  Numbers inputs{1, 2, 3, NAN, 5, 6, 3, 7, 8, INFINITY, 0, 0, 0, 1};
  expect_as_command(query_at(file), inputs);
  inputs[6] = 4;
  Numbers outputs(dubito_output_width(served_));
  EXPECT_EQ(dubito_predict(served_, inputs.data(), 1, nullptr, outputs.data()), -1);
  EXPECT_THAT(dubito_last_error(),
              HasSubstr("its length is 4, but must be a whole number from 1 to 3"));
}

TEST_F(Runtime, PredictsAHandWrittenModelAsTheLibraryDoes) {
  Model model;
  const Value mean =
      dot(model.input("x", {2}), model.random("w", Normal(0, 1), {2})) + model.input("offset");
  model.random("y", Normal(mean, model.random("sigma", HalfNormal(1))));
  const Data data{{"x", Tensor({2, 2}, Numbers{1, 2, 3, 4})},
                  {"offset", Tensor({2}, Numbers{5, 6})},
                  {"y", Tensor({2}, Numbers{6, 9})}};
  const Posterior posterior = fit(model, data, Method(), {.steps = 50});
  std::vector<std::byte> bytes = posterior.to_bytes();
  served_ = dubito_open_memory(bytes.data(), bytes.size());
  std::ranges::fill(bytes, std::byte{0});

  EXPECT_STREQ(dubito_input(served_, 1)->name, "x");
  EXPECT_EQ(dubito_input(served_, 2), nullptr);
  const Numbers outputs = outputs_for({5, 1, 2, 6, 3, 4});
  const RegressionPrediction row = summarise_regression(posterior.predict(data))[1];
  EXPECT_THAT(Numbers(outputs.begin() + 6, outputs.end()),
              ElementsAre(row.mean, row.std, row.aleatoric_variance, row.epistemic_variance,
                          row.lower, row.upper));
}

TEST_F(Runtime, ServesManyThreadsFromOneModel) {
  serve(table_fit(species_csv(60, 1), "species", 30));
  std::vector<Numbers> inputs;
  std::vector<Numbers> alone;
  for (int thread = 0; thread < 6; ++thread) {
    inputs.push_back(read_cells(species_csv(thread < 3 ? 2 : 20, thread)));
    alone.push_back(outputs_for(inputs.back()));
  }
  dubito_open(nullptr);
  {
    std::vector<std::jthread> threads(6);
    for (int i = 0; i < 6; ++i) {
      threads[i] = std::jthread([&, i] {
        for (int call = 0; call < 30; ++call) EXPECT_EQ(outputs_for(inputs[i]), alone[i]);
        EXPECT_STREQ(dubito_last_error(), "");
      });
    }
  }
  EXPECT_STREQ(dubito_last_error(), "dubito_open: path is null.");
}

TEST_F(Runtime, SaysWhyEachCallFailed) {
  const auto expect_failure = [](bool failed, const std::string& message) {
    EXPECT_TRUE(failed) << message;
    EXPECT_THAT(dubito_last_error(), HasSubstr(message));
  };
  expect_failure(dubito_open("absent.dubito") == nullptr, "absent.dubito does not exist");
  expect_failure(dubito_open(std::string(5000, 'a').c_str()) == nullptr, "aaaa");
  expect_failure(dubito_open_memory("no model at all", 15) == nullptr, "not a .dubito");
  expect_failure(dubito_input_width(nullptr) == 0, "dubito_input_width: model is null");

  serve(table_fit(houses_csv(30, 1), "price", 10));
  Numbers out(dubito_output_width(served_));
  const auto fails = [&](const Numbers& row, const dubito_options& options = {}) {
    return dubito_predict(served_, row.data(), 1, &options, out.data()) == -1;
  };
  expect_failure(fails({INFINITY, 0}), "row 0, input \"area\": inf is not finite");
  expect_failure(fails({1, 2}), "from 0 to 1, or -1");
  expect_failure(fails({1, 0.5}), "0.5 is not a category's position");
  expect_failure(fails({}), "inputs is null");
  expect_failure(fails({1, 0}, {90, 0, 0, {}}), "level is 90");
  expect_failure(fails({1, 0}, {0, 0, 0, {0, 1}}), "reserved");
  expect_failure(dubito_find_output(served_, "men") == nullptr, "Did you mean \"mean\"");
  expect_failure(dubito_read_cell(served_, 0, "big", out.data()) == -1, "\"big\"");
  expect_failure(dubito_read_cell(served_, 2, "1", out.data()) == -1, "from 0 to 1");
  EXPECT_FALSE(fails({1, 0}));
  EXPECT_EQ(dubito_predict(served_, nullptr, 0, nullptr, nullptr), 0);

  Model counts;
  counts.random("y", Exponential(exp(counts.input("x") * counts.random("w", Normal(0, 1)))));
  const Tensor one({1}, Numbers{1});
  fit(counts, {{"x", one}, {"y", one}}, Method(), {.steps = 10}).save(model_);
  expect_failure(dubito_open(model_.c_str()) == nullptr, "but \"y\" is exponential");
}

TEST(Allocations, AreCounted) {
  const Index before = allocations();
  dubito_open("absent.dubito");
  EXPECT_GT(allocations(), before);
}

}  // namespace
}  // namespace dubito
