// Data that tempts a fit to go wrong, under the default method and network. Each fit is scored on
// new rows, beside the truth that made them and a predictor that ignores the inputs.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/commands.h"
#include "support/errors.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::Not;

constexpr double noise = 0.3;
constexpr Index test_rows = 2'000;

// Of y = sin(2 x0) + x1 + noise, for standard normal inputs.
constexpr double true_nll = 0.215;
constexpr double constant_nll = 1.65;

struct Row {
  Index number = 0;
  Key key{};
  std::vector<double> x{};
  double y = 0;
  std::string group{};  ///< A further input, if set.
  std::string label{};  ///< In the place of y, if set.

  [[nodiscard]] double chance() const { return sample_uniform(key.with("chance")); }
};

using Edit = std::function<void(Row&)>;

struct Rows {
  Index count = 500;
  Index inputs = 3;
  Edit edit = [](Row& /*row*/) {};
};

std::string csv_of(const Rows& rows, std::string_view part) {
  std::string text;
  for (Index number = 0; number < rows.count; ++number) {
    Row row{.number = number, .key = Key().with(part).with(number)};
    for (Index i = 0; i < rows.inputs; ++i) row.x.push_back(sample_normal(row.key.with(i)));
    row.y = std::sin(2 * row.x[0]) + row.x[1] + noise * sample_normal(row.key.with("noise"));
    rows.edit(row);
    if (number == 0) {
      for (Index i = 0; i < rows.inputs; ++i) text += fmt::format("x{},", i);
      text += row.group.empty() ? "y\n" : "group,y\n";
    }
    text += fmt::format("{:.4f},{}{}\n", fmt::join(row.x, ","),
                        row.group.empty() ? "" : row.group + ',',
                        row.label.empty() ? fmt::format("{:.4f}", row.y) : row.label);
  }
  return text;
}

class HardData : public Commands {
 protected:
  /// With a quarter of the usual steps, to be quick.
  void fit(const Rows& rows) {
    output_of(FitCommand{.data = {folder_.write("train.csv", csv_of(rows, "train"))},
                         .output = model_,
                         .targets = {"y"},
                         .options = {.steps = 6'000, .threads = 1}});
  }

  Json score(Rows rows = {}) {
    rows.count = test_rows;
    return evaluate(query(csv_of(rows, "test")));
  }

  Json fit_and_score(const Rows& rows) {
    fit(rows);
    return score(rows);
  }

  /// Within `loss` nats of the truth, with 90% intervals that hold about that.
  static void expect_sound(const Json& scores, double loss = 0.15) {
    EXPECT_LT(scores["nll"].get<double>(), true_nll + loss);
    EXPECT_THAT(scores["coverage"].get<double>(), AllOf(Gt(0.85), Lt(0.98)));
  }
};

using SlowHardData = HardData;

TEST_F(HardData, AConstantTargetOrOneClassIsRefused) {
  const Edit constant = [](Row& row) { row.y = 3.5; };
  const Edit one_class = [](Row& row) { row.label = "cat"; };
  EXPECT_THAT([&] { fit({.edit = constant}); }, fails_with("nothing to learn"));
  EXPECT_THAT([&] { fit({.edit = one_class}); }, fails_with("nothing to learn"));
}

TEST_F(SlowHardData, TwentyRowsGiveWideIntervalsAndStillBeatAConstant) {
  const Json scores = fit_and_score({.count = 20});
  EXPECT_LT(scores["nll"].get<double>(), constant_nll - 0.3);
  EXPECT_GT(scores["coverage"].get<double>(), 0.85);
}

TEST_F(SlowHardData, AConstantColumnDoesNoHarm) {
  expect_sound(fit_and_score({.edit = [](Row& row) { row.x[2] = 7; }}));
}

TEST_F(SlowHardData, OnePercentOfPositivesIsLearnt) {
  double truth = 0;
  double constant = 0;
  const Edit rare = [&](Row& row) {
    const double probability = 1 / (1 + std::exp(6.4 - 2 * row.x[0]));
    const bool positive = row.chance() < probability;
    row.label = positive ? "fraud" : "fine";
    truth -= std::log(positive ? probability : 1 - probability) / test_rows;
    constant -= std::log(positive ? 0.01 : 0.99) / test_rows;
  };
  fit({.count = 3'000, .edit = rare});
  truth = constant = 0;
  const Json scores = score({.edit = rare});
  EXPECT_LT(scores["nll"].get<double>(), (truth + constant) / 2);
  EXPECT_LT(scores["ece"].get<double>(), 0.01);
}

TEST_F(SlowHardData, PureNoiseIsNotLearnt) {
  const Edit unrelated = [](Row& row) { row.y = noise * sample_normal(row.key.with("noise")); };
  expect_sound(fit_and_score({.inputs = 10, .edit = unrelated}), 0.05);

  const Edit coin = [](Row& row) { row.label = row.chance() < 0.5 ? "heads" : "tails"; };
  EXPECT_LT(fit_and_score({.inputs = 10, .edit = coin})["nll"].get<double>(), std::log(2) + 0.02);

  // Some cycles fit a few rows of noise better than others, by chance.
  fit({.count = 20, .inputs = 10, .edit = unrelated});
  EXPECT_THAT(warnings_, Not(HasSubstr("collapsed")));
}

TEST_F(SlowHardData, AnOutlierInAFeatureDoesNoHarm) {
  fit({.edit = [](Row& row) { row.x[1] = row.number == 5 ? 1e6 : row.x[1]; }});
  expect_sound(score());
}

TEST_F(SlowHardData, AnOutlierInTheTargetDoesNoHarm) {
  fit({.edit = [](Row& row) { row.y = row.number == 5 ? 1e6 : row.y; }});
  expect_sound(score());
}

TEST_F(SlowHardData, RareCategoriesWidenTheirOwnIntervals) {
  // Half of the rows are in three groups, and the rest in 150, of which many are never seen.
  const auto groups = [](double common_share) {
    return [common_share](Row& row) {
      const auto bits = row.key.with("group").bits();
      const auto group = row.chance() < common_share ? bits % 3 : 3 + bits % 150;
      row.group = fmt::format("g{}", group);
      row.y += sample_normal(Key(group));
    };
  };
  fit({.edit = groups(0.5)});
  const Json common = score({.edit = groups(1)});
  const Json rare = score({.edit = groups(0)});
  expect_sound(common, 0.3);
  EXPECT_GT(rare["coverage"].get<double>(), 0.8);
  EXPECT_LT(rare["nll"].get<double>(), constant_nll);
}

TEST_F(SlowHardData, TwoUsefulColumnsAreFoundAmongFiveHundred) {
  expect_sound(fit_and_score({.inputs = 500}), 0.3);
}

TEST_F(SlowHardData, HalfAMillionRowsComeCloseToTheTruth) {
  expect_sound(fit_and_score({.count = 500'000}), 0.05);
}

}  // namespace
}  // namespace dubito
