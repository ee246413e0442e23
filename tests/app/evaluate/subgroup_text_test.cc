#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "app/compare/folder.h"
#include "app/evaluate/trial_text.h"
#include "criticism/scorecard.h"
#include "support/predictives.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Three rows, whose sets hold only their prediction. The last is a miss.
Trial scored_trial() {
  const Calibration calibration{.factors = {1}, .scores = {std::vector(20, 0.1)}};
  Scorecard scorecard({.calibration = &calibration});
  scorecard.add(from_probabilities({3, 1, 2}, {0.85, 0.15, 0.35, 0.65, 0.75, 0.25}),
                vector_of({0, 1, 1}), std::vector{1.0, 3.0, 1.0});
  return {.seconds = 1, .clean = scorecard.assess()};
}

TEST(SubgroupText, NamesTheClasses) {
  const std::vector<std::string> classes{"fine", "fraud"};
  const auto json = nlohmann::json::parse(trial_json(scored_trial(), {}, classes));
  EXPECT_EQ(json["positive_class"], "fraud");
  EXPECT_EQ(json["coverage_by_class"][1]["class"], "fraud");
  EXPECT_EQ(json["coverage_by_class"][1]["coverage"], 0.75);
  EXPECT_THAT(trial_text(scored_trial(), {}, 0.9, classes),
              AllOf(HasSubstr("true class"), HasSubstr("tenth of p(\"fraud\")"),
                    HasSubstr("false positive rate")));
}

TEST(SubgroupText, IsTheSameOfATrialThatWasStored) {
  const Trial trial = scored_trial();
  const Trial stored = unpacked_trial(packed_trial(trial));
  EXPECT_EQ(trial_json(stored, {}), trial_json(trial, {}));
  EXPECT_EQ(stored.clean.efficiency, trial.clean.efficiency);
  EXPECT_EQ(stored.clean.classes.at(1).effective_rows, 1.6);
}

}  // namespace
}  // namespace dubito
