#include <gmock/gmock.h>

#include <sstream>

#include "app/commands.h"
#include "app/explain/relevance.h"
#include "posterior/contents.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class HealthReport : public testing::Test {
 protected:
  Posterior fit_table(const std::string& text, const std::string& target, FitCommand command) {
    command.data.path = folder_.write("train.csv", text);
    command.output = model_;
    command.targets = {target};
    command.network = "gated:8";
    command.options.threads = 1;
    run(command, {.out = out_, .err = err_});
    return Posterior::load(model_);
  }

  std::string info(bool json) {
    std::ostringstream out;
    run(InfoCommand{model_, json}, {.out = out, .err = err_});
    return out.str();
  }

  ScratchFolder folder_;
  std::filesystem::path model_ = folder_ / "m.dubito";
  std::ostringstream out_;
  std::ostringstream err_;
};

using SlowHealthReport = HealthReport;

TEST_F(HealthReport, ShowsAWarningAfterTheFitAndInInfo) {
  fit_table(species_csv(60, 1), "species", {.method = "map", .options = {.steps = 1}});
  const std::string warning = "no better than the class frequencies";
  EXPECT_THAT(out_.str(), HasSubstr("Health\n  training NLL"));
  EXPECT_THAT(err_.str(), AllOf(testing::StartsWith("warning: "), HasSubstr(warning)));
  EXPECT_THAT(info(false), AllOf(HasSubstr("against 1.099"), HasSubstr(warning)));
  EXPECT_THAT(info(true), AllOf(HasSubstr("\"baseline_nll\": 1.0986"), HasSubstr(warning)));
}

TEST_F(HealthReport, ScoresInTheTargetsUnits) {
  const auto health_at = [&](double factor) {
    const Posterior posterior =
        fit_table(houses_csv(60, 1, factor), "price", {.options = {.steps = 12}});
    return *PosteriorContents::of(posterior).health;
  };
  const Health plain = health_at(1);
  const Health tenfold = health_at(10);
  EXPECT_NEAR(*tenfold.nll - *plain.nll, 2.3026, 1e-3);
  EXPECT_NEAR(*tenfold.baseline_nll - *plain.baseline_nll, 2.3026, 1e-3);
}

TEST_F(SlowHealthReport, RanksAUselessColumnLast) {
  std::istringstream houses(houses_csv(300, 1));
  std::string text;
  for (std::string line; std::getline(houses, line);) {
    text += (text.empty() ? "noise" : std::to_string(sample_normal(Key(text.size())))) + "," +
            line + "\n";
  }
  const std::vector<Relevance> ranking = rank_inputs(fit_table(text, "price", {}));
  ASSERT_EQ(ranking.size(), 3);
  EXPECT_EQ(ranking[2].column, "noise");
  EXPECT_LT(ranking[2].share, ranking[1].share / 2);
  EXPECT_THAT(info(false), HasSubstr("Relevance\n  \""));
  EXPECT_THAT(info(true), HasSubstr("\"column\": \"noise\""));
  EXPECT_EQ(err_.str(), "");

  // Laplace is ranked at its mode, which is map's.
  const auto first_share = [&](const char* method) {
    return rank_inputs(fit_table(text, "price", {.method = method, .options = {.steps = 600}}))[0]
        .share;
  };
  EXPECT_NEAR(first_share("laplace"), first_share("map"), 1e-3);
}

}  // namespace
}  // namespace dubito
