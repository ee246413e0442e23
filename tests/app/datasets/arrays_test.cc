// The commands on .npz files.

#include <gmock/gmock.h>

#include "support/commands.h"
#include "support/errors.h"
#include "support/npz_bytes.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;
using Members = std::map<std::string, std::string>;
using Numbers = std::vector<double>;

/// Sequences of 1 to 6 steps whose class is the sign of the first feature at the last real step.
/// The second feature is noise on another scale.
Members sequences(Index rows, std::uint64_t seed, Index padded = 6, double padding = NAN) {
  Numbers x;
  Numbers lengths;
  std::string y;
  for (Index row = 0; row < rows; ++row) {
    const Index length = 1 + row % 6;
    for (Index t = 0; t < padded; ++t) {
      const Key key = Key(seed).with(row).with(t);
      const bool is_up = key.bits() % 2 == 0;
      x.push_back(t < length ? (is_up ? 1e-3 : -1e-3) : padding);
      x.push_back(t < length ? 1e4 + 100 * sample_normal(key.with("noise")) : padding);
      if (t == length - 1) y += is_up ? 'u' : 'd';
    }
    lengths.push_back(static_cast<double>(length));
  }
  return {{"x", npy_doubles({rows, padded, 2}, x)},
          {"y", npy_bytes("|S1", {rows}, y)},
          {"length", npy_doubles({rows}, lengths)}};
}

Members images(Index rows) {
  std::string pixels;
  std::vector<std::int64_t> labels;
  for (int row = 0; row < rows; ++row) {
    pixels += banded_image(row, 12 * 12);
    labels.push_back(1 + 3 * (row % 3));
  }
  return {{"x", npy_bytes("|u1", {rows, 12, 12}, pixels)},
          {"y", npy_bytes("<i8", {rows}, raw_bytes(labels))}};
}

class NpzCommands : public Commands {
 protected:
  FitCommand array_fit(const Members& arrays, const std::string& network, Index steps = 12) {
    return {.data = {folder_.write("train.npz", npz_bytes(arrays))},
            .output = model_,
            .network = network,
            .method = "map",
            .options = {.steps = steps, .batch = 16, .threads = 1}};
  }

  Query array_query(const Members& arrays) {
    return query_at(folder_.write("new.npz", npz_bytes(arrays, {.deflated = true})));
  }
};

using SlowNpzCommands = NpzCommands;

TEST_F(SlowNpzCommands, ARecurrentNetworkReadsToEachRowsLastStep) {
  for (const char* network : {"lstm:8", "gru:8"}) {
    FitCommand fit = array_fit(sequences(300, 1), network, 2000);
    fit.method = "dropout";
    output_of(fit);
    EXPECT_GT(evaluate(array_query(sequences(300, 2)))["accuracy"], 0.95) << network;
  }
}

TEST_F(NpzCommands, PaddingDoesNotMatter) {
  output_of(array_fit(sequences(24, 1, 7, 1e300), "gru:3"));
  const std::string first_model = folder_.read("m.dubito");
  output_of(array_fit(sequences(24, 1, 7), "gru:3"));
  EXPECT_EQ(folder_.read("m.dubito"), first_model);
  EXPECT_EQ(info()["sequence_steps"], 7);

  const std::string longer = output_of(PredictCommand{array_query(sequences(9, 2, 20))});
  Members shorter = sequences(9, 2, 6, 5);
  shorter.erase("y");
  EXPECT_EQ(output_of(PredictCommand{array_query(shorter)}), longer);
  EXPECT_THAT(longer, HasSubstr("p_d,p_u,outside_training,novelty\n"));

  Members too_long = sequences(9, 2, 8, 0);
  too_long.erase("length");
  EXPECT_THAT([&] { predict(array_query(too_long)); },
              fails_with("row 0 has 8 steps, but the model takes at most 7"));
  EXPECT_THAT([&] { predict(array_query(images(2))); }, fails_with("takes [rows, time, 2]"));
  EXPECT_THAT([&] { predict(query("x0,x1\n1,2\n")); }, fails_with("fitted on sequences"));
}

TEST_F(NpzCommands, AMatrixIsFittedAsTheSameTableWouldBe) {
  Numbers x;
  Numbers y;
  std::string text = "x0,x1,y0,y1\n";
  const Index rows = 30;
  for (Index row = 0; row < rows; ++row) {
    const auto number = [&](const char* name) { return sample_normal(Key(row).with(name)); };
    x.insert(x.end(), {row == 3 ? NAN : number("a"), row == 4 ? 1e6 : number("b")});
    y.insert(y.end(), {number("c"), row == 5 ? NAN : 100 * number("d")});
    text += fmt::format("{},{},{},{}\n", x[2 * row], x[2 * row + 1], y[2 * row], y[2 * row + 1]);
  }
  const Members arrays{{"x", npy_doubles({rows, 2}, x)}, {"y", npy_doubles({rows, 2}, y)}};
  FitCommand fit = array_fit(arrays, "mlp:3");
  fit.holdout = 0.2;
  output_of(fit);
  EXPECT_THAT(warnings_, HasSubstr("skipped 1 row"));
  const std::string from_arrays = folder_.read("m.dubito");
  fit.data.path = folder_.write("train.csv", text);
  fit.targets = {"y0,y1"};
  output_of(fit);
  EXPECT_EQ(folder_.read("m.dubito"), from_arrays);
  EXPECT_EQ(evaluate(array_query(arrays)), evaluate(query(text)));

  const Members far{{"x", npy_doubles({1, 2}, {50, 0})}, {"y", npy_doubles({1}, {0})}};
  EXPECT_EQ(number_at(predict(array_query(far)), "outside_training", 0), 1);
  EXPECT_THAT(warnings_, HasSubstr("x[0, 0] is 50, but training had"));
  EXPECT_THAT([&] { evaluate(array_query(far)); }, fails_with("y has 1 target, but the model"));
}

TEST_F(NpzCommands, ImagesAreTheSameAsInAFolder) {
  write_idx_part(folder_, "train", 18);
  write_idx_part(folder_, "t10k", 6);
  FitCommand fit = array_fit(images(18), "conv:2:3,pool:2");
  output_of(fit);
  const Json from_arrays = evaluate(query_at(folder_.path()));
  fit.data.path = folder_.path();
  output_of(fit);
  EXPECT_EQ(evaluate(array_query(images(6))), from_arrays);
  EXPECT_EQ(warnings_,
            "warning: the model was fitted on 6 of these 6 rows, so they flatter it. Score it on "
            "others.\n");

  Numbers faint(12 * 12);
  faint[0] = 1;
  predict(array_query({{"x", npy_doubles({1, 12, 12, 1}, faint)}}));
  EXPECT_THAT(warnings_, HasSubstr("Put them on one scale"));
  faint[7] = NAN;
  const Query with_gap = array_query({{"x", npy_doubles({1, 12, 12}, faint)}});
  EXPECT_THAT([&] { predict(with_gap); }, fails_with("x[0] holds nan"));
  EXPECT_THAT([&] { predict(array_query(sequences(2, 1))); }, fails_with("images of 12 x 12 x 1"));

  fit.network = "lstm:3";
  output_of(fit);
  EXPECT_EQ(info()["sites"]["lstm1.candidate.input.weight"], Json({12, 3}));
  output_of(array_fit(images(18), "lstm:3"));
  EXPECT_EQ(info()["sequence_steps"], 12);
}

TEST_F(NpzCommands, TheValuesAndTypeOfYChooseTheTask) {
  constexpr Index rows = 250;
  const auto task_of = [&]<class T>(const std::string& type, T step, int values) {
    std::vector<T> y(rows);
    for (int row = 0; row < rows; ++row) y[row] = step * static_cast<T>(row % values);
    const std::string x = npy_doubles({rows, 1}, Numbers(y.begin(), y.end()));
    output_of(array_fit({{"x", x}, {"y", npy_bytes(type, {rows, 1}, raw_bytes(y))}}, "mlp:2"));
    return info()["task"];
  };
  EXPECT_EQ(task_of("<f4", 0.5F, 2), "classification");
  EXPECT_EQ(task_of("<f4", 0.5F, 3), "regression");
  EXPECT_EQ(task_of("<f4", 1.0F, 20), "classification");
  EXPECT_EQ(task_of("<f4", 1.0F, 21), "regression");
  EXPECT_EQ(task_of("<i4", 1, 25), "classification");
  EXPECT_EQ(task_of("<i4", 1, 26), "regression");
}

TEST_F(NpzCommands, RefusesWhatWouldBeMisread) {
  const std::string x = npy_doubles({3, 1}, {1, 2, 3});
  FitCommand fit = array_fit({{"x", x}, {"y", npy_doubles({3, 2}, {1, 0, 0, 1, 1, 0})}}, "mlp:2");
  EXPECT_THAT([&] { output_of(fit); }, fails_with("y is one-hot"));
  fit.targets = {"y"};
  EXPECT_THAT([&] { output_of(fit); }, fails_with("--target is for tables"));
  fit.targets.clear();
  fit.data.table.missing = {"-1"};
  EXPECT_THAT([&] { output_of(fit); }, fails_with("NaN marks a missing number"));

  const std::string infinite = npy_doubles({3, 1}, {1, INFINITY, 3});
  fit = array_fit({{"x", infinite}, {"y", x}}, "mlp:2");
  EXPECT_THAT([&] { output_of(fit); }, fails_with("x[1, 0] is inf"));

  output_of(table_fit("area,y\n1,1\n2,5\n4,3\n", "y", 12));
  EXPECT_THAT([&] { predict(array_query({{"x", x}})); }, fails_with("finds its columns by name"));
}

}  // namespace
}  // namespace dubito
