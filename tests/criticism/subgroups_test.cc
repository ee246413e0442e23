#include "criticism/subgroups.h"

#include <gmock/gmock.h>

#include "criticism/scorecard.h"
#include "support/errors.h"
#include "support/predictives.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

TEST(Subgroups, AClassHasItsOwnCoverageAndEffectiveRows) {
  const std::vector<Subgroup> classes = by_class({{.label = 2, .in_set = 1, .weight = 3},
                                                  {.label = 0, .right = 1, .in_set = 1},
                                                  {.label = 2, .in_set = 0}});
  ASSERT_THAT(classes, ElementsAre(Field(&Subgroup::index, 0), Field(&Subgroup::index, 2)));
  EXPECT_EQ(classes[0].actual, 1);
  EXPECT_EQ(classes[1].coverage, 0.75);
  EXPECT_DOUBLE_EQ(classes[1].effective_rows, 1.6);
}

TEST(Subgroups, EqualPredictionsShareATenth) {
  std::vector<RegressionRow> rows(20);
  rows[3].mean = rows[11].mean = 5;
  const std::vector<Subgroup> tenths = by_tenth(rows);
  ASSERT_THAT(tenths, ElementsAre(Field(&Subgroup::rows, 18), Field(&Subgroup::rows, 2)));
  EXPECT_EQ(tenths[1].index, 9);
  EXPECT_EQ(tenths[1].prediction, 5);
}

TEST(Subgroups, AShortfallMustBeatChanceOverAllTheGroups) {
  // Of Binomial(10, 0.9), 6 or fewer has a chance of 0.0128, and 7 or fewer 0.0702.
  const Subgroup six{.effective_rows = 10, .coverage = 0.6};
  const Subgroup seven{.effective_rows = 10, .coverage = 0.7};
  EXPECT_EQ(undercovered({six}, 0.9).size(), 1);
  EXPECT_THAT(undercovered({seven}, 0.9), IsEmpty());
  EXPECT_THAT(undercovered({six, seven}, 0.9), IsEmpty());
  EXPECT_THAT(undercovered({{.effective_rows = 10, .coverage = not_a_number}}, 0.9), IsEmpty());
}

TEST(Subgroups, ATableOfManyClassesKeepsTheWorst) {
  std::vector<Subgroup> classes;
  for (Index k = 0; k < 50; ++k) classes.push_back({.index = k, .coverage = 1 - k / 50.0});
  const std::vector<Subgroup> shown = worst_classes(classes);
  ASSERT_EQ(shown.size(), 20);
  EXPECT_EQ(shown.front().index, 49);
}

Tensor row_noise(const Shape& shape, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = sample_normal(Key(1).with(i));
  return {shape, values};
}

void expect_weights_to_act_as_copies(const Predictive& predictive, const Tensor& observed) {
  Scorecard weighted({});
  Scorecard copied({});
  std::vector<double> weights;
  for (Index row = 0; row < observed.shape().front(); ++row) {
    weights.push_back(0.5 * (row % 5));
    Predictive one = predictive;
    for (auto& [name, tensor] : one.parameters) tensor = tensor.rows(row, 1);
    for (Index copy = 0; copy < row % 5; ++copy) copied.add(one, observed.rows(row, 1));
  }
  weighted.add(predictive, observed, weights);
  const Assessment found = weighted.assess();
  const Assessment wanted = copied.assess();
  EXPECT_NEAR(found.efficiency, 100.0 / (4 * 30), 1e-12);
  for (const auto& [key, value] : wanted.scores) {
    // These depend on the number of rows too.
    if (key.starts_with("ece_") || key == "aurc") continue;
    if (key.starts_with("error_auroc") && predictive.family != "categorical") continue;
    EXPECT_NEAR(find_score(found.scores, key).value_or(-99), value, 1e-10) << key;
  }
  ASSERT_EQ(found.tenths.front().size(), wanted.tenths.front().size());
  for (std::size_t i = 0; i < found.tenths.front().size(); ++i) {
    EXPECT_NEAR(found.tenths.front()[i].actual, wanted.tenths.front()[i].actual, 1e-10);
  }
  for (std::size_t i = 0; i < found.thresholds.size(); ++i) {
    EXPECT_NEAR(found.thresholds[i].recall, wanted.thresholds[i].recall, 1e-10);
  }
}

TEST(Weights, ActAsCopiesOfTheRows) {
  std::vector<double> labels(60);
  for (int row = 0; row < 60; ++row) labels[row] = row % 3 == 0 ? 1 : 0;
  expect_weights_to_act_as_copies({"categorical", {{"logits", row_noise({60, 3, 2}, 360)}}},
                                  vector_of(labels));
  expect_weights_to_act_as_copies({"normal",
                                   {{"location", row_noise({60, 3, 2}, 360)},
                                    {"scale", Tensor({60, 3, 2}, std::vector(360, 0.5))}}},
                                  row_noise({60, 2}, 120));
}

TEST(Weights, MustSuitTheRows) {
  const auto add = [](const std::vector<double>& weights) {
    Scorecard({}).add(from_logits({2, 1, 2}, {0, 1, 1, 0}), vector_of({0, 1}), weights);
  };
  EXPECT_THAT([&] { add({1, 2, 3}); }, fails_with("3 weights, but 2 rows"));
  EXPECT_THAT([&] { add({1, -1}); }, fails_with("weights[1] is -1"));
  EXPECT_THAT([&] { add({not_a_number, 1}); }, fails_with("weights[0] is nan"));
}

}  // namespace
}  // namespace dubito
