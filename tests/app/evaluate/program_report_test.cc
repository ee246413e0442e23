// The report of a hand-written model, through the public headers.

#include <gmock/gmock.h>

#include <cmath>

#include "dubito/dubito.h"

namespace dubito {
namespace {

TEST(ProgramReport, ScoresEachLabelledElementOfAnyFamily) {
  Model model;
  const Value rate = model.random("rate", Gamma(2, 1), {2});
  model.random_per_row("wait", Exponential(rate));
  model.name_dimensions("wait", {{"queue"}});
  model.name_dimensions("rate", {{"queue", {"slow", "quick"}}});
  const Data data{{"wait", Tensor({3, 2}, std::vector{1.0, 0.25, 3.0, 0.25, 2.0, 0.5})}};
  const Posterior posterior = Posterior::from_bytes(fit(model, data, Map{}).to_bytes());

  // The modes of Gamma(5, 7) and Gamma(5, 2).
  EXPECT_NEAR(summarise(posterior).at("rate[quick]").mean, 2, 0.01);
  const Evaluation evaluation = evaluate_all(posterior, data, {.level = 0.5});
  EXPECT_NEAR(evaluation.scores.at("nll"), 8.0 / 7 + 2.0 / 3 - std::log(8.0 / 7), 0.01);
  EXPECT_NEAR(evaluation.scores.at("interval_width"), std::log(3) * (1.75 + 0.5) / 2, 0.01);
  EXPECT_THAT(evaluation.text, testing::HasSubstr("\"wait[slow]\""));
  EXPECT_THAT(evaluation.html, testing::HasSubstr("Ranks (PIT)"));
}

}  // namespace
}  // namespace dubito
