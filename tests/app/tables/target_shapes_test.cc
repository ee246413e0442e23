// Targets that are not symmetric, fitted with no flag and with each named likelihood.

#include <gmock/gmock.h>

#include "dubito/error.h"
#include "support/made_tables.h"
#include "support/npz_bytes.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::ThrowsMessage;

using SlowTargets = MadeTables;
using Targets = MadeTables;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double exponential(const MadeRow& row, const char* name) { return -std::log(row.uniform(name)); }

void costs(MadeRow& row) {
  row.set("y", 30 * std::exp(0.6 * row.input("x") + row.normal("noise")));
}
void counts(MadeRow& row) { row.set("y", row.poisson(3 * std::exp(0.5 * row.input("x")))); }
void spread_counts(MadeRow& row) {
  row.set("y", row.poisson(4 * std::exp(0.5 * row.input("x")) * exponential(row, "rate")));
}
void waits(MadeRow& row) {
  row.set("y", std::exp(0.5 * row.input("x")) * (exponential(row, "a") + exponential(row, "b")));
}
void shares(MadeRow& row) {
  row.set("y", logistic(row.input("x") + 1 + 0.7 * row.normal("noise")));
}
void stars(MadeRow& row) {
  row.set("y", std::clamp(std::round(3.8 + row.input("x") + 0.8 * row.normal("noise")), 1.0, 5.0));
}
void claims(MadeRow& row) {
  const double count = row.poisson(0.3 * std::exp(0.5 * row.input("x")));
  row.set("y", 250 * count * (exponential(row, "a") + exponential(row, "b")));
}
void humps(MadeRow& row) {
  row.set("y", row.input("x") + (row.uniform("hump") < 0.3 ? 6 : 0) + 0.4 * row.normal("noise"));
}
/// Normal components blur its sharp edge, so it is covered a little more often.
void losses(MadeRow& row) {
  row.set("y", 4 * std::sin(row.input("x")) - exponential(row, "noise"));
}

struct Shaped {
  std::string name;
  void (*make)(MadeRow&);
  std::string likelihood = "auto";
  double lowest = 0;
  double highest = 1e300;
  double most_coverage = 0.93;
};

void PrintTo(const Shaped& shaped, std::ostream* out) { *out << shaped.likelihood; }

class SlowShapes : public MadeTables, public ::testing::WithParamInterface<Shaped> {};

TEST_P(SlowShapes, GetTheirMeanAndIntervalsInsideTheirSupport) {
  const Shaped& shaped = GetParam();
  FitCommand fit = default_fit(4'000, shaped.make);
  fit.likelihood = shaped.likelihood;
  EXPECT_THAT(output_of(fit),
              HasSubstr(shaped.likelihood == "auto" ? "Likelihood: mixture" : "Fitting"));
  const Query rows = new_rows(shaped.make, 1'500);
  const Json scores = evaluate(rows);
  // Three standard errors, of both samples.
  EXPECT_LT(std::abs(scores["bias"].get<double>()),
            3 * scores["rmse"].get<double>() * std::sqrt(1 / 4e3 + 1 / 1.5e3));
  EXPECT_THAT(scores["coverage"].get<double>(), AllOf(Ge(0.87), Le(shaped.most_coverage)));
  EXPECT_LT(scores["calibration_error"].get<double>(), 0.035);
  const Table table = predict(rows);
  EXPECT_THAT(numbers_of(table, "lower"), Each(Ge(shaped.lowest)));
  EXPECT_THAT(numbers_of(table, "upper"), Each(Le(shaped.highest)));
}

INSTANTIATE_TEST_SUITE_P(
    Slow, SlowShapes,
    ::testing::Values(
        Shaped{"Costs", costs}, Shaped{"Claims", claims, "auto", 0, 1e300, 0.97},
        Shaped{"Counts", spread_counts, "auto", 0, 1e300, 0.98},
        Shaped{"Shares", shares, "auto", 0, 1}, Shaped{"Stars", stars, "auto", 1, 5, 1},
        Shaped{"Humps", humps, "auto", -1e300},
        Shaped{"Losses", losses, "auto", -1e300, 1e300, 0.95},
        Shaped{"Poisson", counts, "poisson", 0, 1e300, 0.98},
        Shaped{"NegativeBinomial", spread_counts, "negative-binomial", 0, 1e300, 0.98},
        Shaped{"Gamma", waits, "gamma"}, Shaped{"LogNormal", costs, "log-normal"},
        Shaped{"Tweedie", claims, "tweedie", 0, 1e300, 0.97}, Shaped{"Beta", shares, "beta", 0, 1},
        Shaped{"Ordinal", stars, "ordinal", 1, 5, 1}),
    [](const auto& test) { return test.param.name; });

TEST_F(SlowTargets, SymmetricNoiseKeepsStudentsTAndItsBoundWhereTheDataIs) {
  const auto make = [](MadeRow& row) {
    row.set("y", 2 + 20 * row.set("x", row.uniform("x")) + 0.6 * row.normal("noise"));
  };
  EXPECT_THAT(output_of(default_fit(800, make)),
              HasSubstr("Likelihood: student-t, because the noise is symmetric"));
  Query rows = query("x\n0.002\n-3\n");
  rows.level = 0.99999;
  EXPECT_EQ(numbers_of(predict(rows), "lower")[0], 0);
  rows.level = 0.9;
  EXPECT_LT(numbers_of(predict(rows), "lower")[1], -58);
}

TEST_F(SlowTargets, ConformalIntervalsFollowTheSkew) {
  FitCommand fit = default_fit(4'000, costs);
  fit.holdout = 0.4;
  output_of(fit);
  // The true interval at x = 0 is 30 exp(-1.645) to 30 exp(1.645).
  const Table table = predict(query("x\n0\n"));
  EXPECT_NEAR(numbers_of(table, "lower")[0], 5.8, 1);
  EXPECT_NEAR(numbers_of(table, "upper")[0], 155, 25);
}

TEST_F(SlowTargets, TheMeanIsProportionalToTheExposure) {
  FitCommand fit = default_fit(2'000, [](MadeRow& row) {
    row.set("y", row.poisson(row.set("years", 0.2 + 2 * row.uniform("years")) * 2 *
                             std::exp(0.5 * row.input("x"))));
  });
  fit.roles.exposure = "years";
  EXPECT_THAT(output_of(fit), HasSubstr("Likelihood: negative-binomial"));
  const std::vector<double> means = numbers_of(predict(query("x,years\n0,1\n0,50\n")), "mean");
  EXPECT_NEAR(means[0], 2, 0.15);
  EXPECT_NEAR(means[1] / means[0], 50, 1e-3);
  EXPECT_THAT([&] { predict(query("x,years\n0,1\n0,0\n")); },
              ThrowsMessage<InputError>(HasSubstr("line 3: the exposure \"years\" is 0")));
}

TEST_F(SlowTargets, CensoredRowsSayOnlyThatTheTargetIsLarger) {
  FitCommand fit = default_fit(1'500, [](MadeRow& row) {
    const double life = 10 * std::exp(0.4 * row.input("x") + 0.3 * row.normal("noise"));
    const double watched = 4 + 14 * row.uniform("watched");
    row.set("y", std::min(life, watched));
    row.set("alive", life > watched ? 1 : 0);
  });
  fit.roles.censored = "alive";
  fit.options.steps = 3'000;
  // The recorded values have a mean of 8.6 there.
  for (const char* likelihood : {"auto", "log-normal", "gamma", "student-t"}) {
    fit.likelihood = likelihood;
    output_of(fit);
    EXPECT_NEAR(numbers_of(predict(query("x\n0\n")), "mean")[0], 10.46, 0.6) << likelihood;
  }
}

TEST_F(SlowTargets, TheEndOfAStudyIsNoBound) {
  FitCommand fit = default_fit(1'500, [](MadeRow& row) {
    const double life = 20 + 4 * row.input("x") + 2 * row.normal("noise");
    row.set("y", std::min(life, 22.0));
    row.set("alive", life > 22 ? 1 : 0);
  });
  fit.roles.censored = "alive";
  output_of(fit);
  EXPECT_NEAR(numbers_of(predict(query("x\n1\n")), "mean")[0], 24, 0.8);
}

TEST_F(SlowTargets, ARareGroupOfLargeValuesIsNoError) {
  output_of(default_fit(2'000, [](MadeRow& row) {
    const bool is_firm = row.number % 80 == 0;
    row.input("x");
    row.cells["buyer"] = is_firm ? "firm" : "person";
    row.set("y", is_firm ? std::round(900 + 40 * row.normal("noise")) : row.poisson(4));
  }));
  const std::vector<double> means =
      numbers_of(predict(query("x,buyer\n0,firm\n0,person\n")), "mean");
  EXPECT_NEAR(means[0], 900, 90);
  EXPECT_NEAR(means[1], 4, 1);
}

TEST_F(SlowTargets, TheLargestWholeNumberSeenIsNoCeiling) {
  output_of(default_fit(900, [](MadeRow& row) {
    row.input("x");
    const double boxes = row.set("boxes", static_cast<double>(1 + row.number % 9));
    row.set("y", 6 * boxes + std::floor(2 * row.uniform("spare")));
  }));
  const Table table = predict(query("x,boxes\n0,11\n"));
  EXPECT_NEAR(numbers_of(table, "mean")[0], 66.5, 4);
  EXPECT_GE(numbers_of(table, "upper")[0], 67);
}

TEST_F(Targets, AnExposureMakesCountsOfZeroAndOneARegression) {
  FitCommand fit = table_fit(made_csv(60, "train",
                                      [](MadeRow& row) {
                                        row.set("years", 1 + row.uniform("years"));
                                        row.set("y", row.input("x") > 1 ? 1 : 0);
                                      }),
                             "y");
  fit.roles.exposure = "years";
  EXPECT_THAT(output_of(fit), HasSubstr("Likelihood: negative-binomial"));
}

TEST_F(SlowTargets, WeightsMoveTheMeanAndOnlyTheirRatiosCount) {
  std::vector<double> doubts;
  for (const double unit : {1.0, 1e4}) {
    FitCommand fit = default_fit(1'000, [&](MadeRow& row) {
      const bool is_heavy = row.number % 2 == 0;
      row.set("y", row.input("x") + (is_heavy ? 2 : 0) + row.normal("noise"));
      row.set("w", unit * (is_heavy ? 9 : 1));
    });
    fit.roles.weight = "w";
    fit.likelihood = "normal";
    output_of(fit);
    const Table table = predict(query("x\n0\n"));
    EXPECT_NEAR(numbers_of(table, "mean")[0], 1.8, 0.2);
    doubts.push_back(numbers_of(table, "epistemic_variance")[0]);
  }
  EXPECT_EQ(doubts[0], doubts[1]);
}

TEST_F(Targets, SavedDrawsOfAnyLikelihoodScoreAsTheModelDoes) {
  for (const char* likelihood : {"mixture", "ordinal", "gamma"}) {
    FitCommand fit = table_fit(made_csv(60, "train", stars), "y");
    fit.likelihood = likelihood;
    fit.options.keep = 4;
    output_of(fit);
    const std::string text = made_csv(10, "test", stars);
    output_of(PredictCommand{.query = query(text), .save_draws = folder_ / "draws.npy"});
    const auto labels = folder_.write("y.npy", npy_doubles({10}, numbers_of(parse_csv(text), "y")));
    const Json scores = Json::parse(output_of(ScoreCommand{
        .draws = folder_ / "draws.npy", .labels = labels, .task = Task::regression, .json = true}));
    for (const char* key : {"rmse", "nll", "crps", "coverage"}) {
      EXPECT_NEAR(scores[key].get<double>(), evaluate(query(text))[key].get<double>(), 1e-5)
          << likelihood << key;
    }
  }
}

TEST_F(Targets, EveryMethodTakesAllThatATableMayHave) {
  for (const char* method : {"sgld", "dropout", "vi", "bootstrap", "map", "laplace"}) {
    FitCommand fit = table_fit(made_csv(120, "train", everything_row), "y", 30);
    fit.network = "gated:4";
    fit.method = method;
    if (fit.method == "sgld") fit.method_options = {{"rate", 1e-3}};
    output_of(fit);
    Query rows = query(made_csv(8, "test", strange_row));
    rows.draws.draws = 6;
    EXPECT_TRUE(std::isfinite(evaluate(rows)["crps"].get<double>())) << method;
  }
}

TEST_F(Targets, AnExposureNeedsALikelihoodWhoseMeanItCanMultiply) {
  FitCommand fit = table_fit(made_csv(60, "train", everything_row), "y");
  fit.roles.exposure = "days";
  fit.likelihood = "student-t";
  EXPECT_THAT([&] { output_of(fit); },
              ThrowsMessage<InputError>(HasSubstr("must be auto or one of poisson")));
}

}  // namespace
}  // namespace dubito
