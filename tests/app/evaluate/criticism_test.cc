#include <gmock/gmock.h>

#include "dubito/calibration.h"
#include "dubito/ops.h"
#include "dubito/uncertainty.h"
#include "support/commands.h"
#include "support/errors.h"
#include "support/npz_bytes.h"
#include "support/sample_data.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST_F(SlowCommands, CalibrationMendsIntervalsThatAreTooNarrow) {
  output_of(table_fit(houses_csv(500, 1), "price", 1200));
  const auto dearer = [](int rows, int seed) { return houses_csv(rows, seed, 1.08); };
  const Json before = evaluate(query(dearer(1000, 3)));
  EXPECT_LT(before["coverage"], 0.3);

  EXPECT_THAT(output_of(CalibrateCommand{query(dearer(800, 2)), model_}),
              HasSubstr("conformal intervals, from 800 held-out rows"));
  EXPECT_GT(info()["calibration"]["stretches"][0], 2);
  Query fresh = query(dearer(1000, 3));
  const Json after = evaluate(fresh);
  EXPECT_THAT(warnings_, Not(HasSubstr("very rows")));
  EXPECT_NEAR(after["coverage"], 0.9, 0.04);
  EXPECT_NEAR(after["rmse"], before["rmse"], 1e-9);
  EXPECT_LT(after["nll"], before["nll"]);

  const Table table = predict(fresh);
  double width = 0;
  for (Index i = 0; i < 1000; ++i)
    width += number_at(table, "upper", i) - number_at(table, "lower", i);
  EXPECT_NEAR(width / 1000, after["interval_width"], 1e-4);
  fresh.level = 0.5;
  EXPECT_NEAR(evaluate(fresh)["coverage"], 0.5, 0.07);
}

TEST_F(Commands, CalibratingAgainStartsAfresh) {
  output_of(table_fit(houses_csv(60, 1), "price"));
  output_of(CalibrateCommand{query(houses_csv(30, 2)), model_});
  const std::string once = folder_.read("m.dubito");
  output_of(CalibrateCommand{query(houses_csv(30, 2)), model_});
  EXPECT_EQ(folder_.read("m.dubito"), once);
}

TEST_F(Commands, LeaksIntoCalibrationAreNoticed) {
  output_of(table_fit(houses_csv(60, 1), "price"));
  EXPECT_THAT(
      [&] {
        output_of(CalibrateCommand{query(houses_csv(60, 1)), model_});
      },
      fails_with("fitted on these very rows"));
  evaluate(query(houses_csv(60, 1)));
  EXPECT_THAT(warnings_, HasSubstr("fitted on these very rows"));
  output_of(CalibrateCommand{query(houses_csv(60, 2)), model_});
  evaluate(query(houses_csv(60, 2)));
  EXPECT_THAT(warnings_, HasSubstr("calibrated on these very rows"));

  write_idx_part(folder_, "train", 30);
  write_idx_part(folder_, "t10k", 12);
  output_of(image_fit(12));
  EXPECT_THAT(
      [&] {
        output_of(CalibrateCommand{query_at(folder_.path()), model_});
      },
      fails_with("choose one with --part"));
}

TEST_F(Commands, TooFewRowsGiveAnInfiniteIntervalAndAWarning) {
  FitCommand fit = table_fit(houses_csv(60, 1), "price");
  fit.holdout = 0.1;
  output_of(fit);
  Query few = query("area,place\n100,town\n");
  EXPECT_TRUE(std::isinf(number_at(predict(few), "upper", 0)));
  EXPECT_THAT(warnings_, HasSubstr("takes 9 held-out rows, and there were 6"));
  few.level = 0.8;
  EXPECT_TRUE(std::isfinite(number_at(predict(few), "upper", 0)));
  EXPECT_THAT(warnings_, IsEmpty());
  few.draws.draws = 2;
  predict(few);
  EXPECT_THAT(warnings_, HasSubstr("guarantee may not hold with 2"));
}

TEST_F(Commands, ACalibratedClassifierPredictsSets) {
  output_of(table_fit(species_csv(90, 1), "species", 300));
  std::string rows = species_csv(60, 2);
  for (std::size_t at; (at = rows.find(",c\n")) != std::string::npos;) rows.erase(at + 1, 1);
  output_of(CalibrateCommand{query(rows), model_, /*by_class=*/true});
  EXPECT_THAT(warnings_, HasSubstr("holds those that had fewer: \"c\""));
  const Table table = predict(query("x,noise\n0,0\n20,0\n"));
  EXPECT_EQ((*table.find("set"))[0], "a|c");
  EXPECT_EQ(number_at(table, "set_size", 1), 1);
  EXPECT_GT(evaluate(query(species_csv(30, 3)))["set_size"], 1.5);
}

TEST_F(Commands, TheLibraryCalibratesAsTheProgramDoes) {
  Model model;
  const Value x = model.input("x");
  model.random("y", Normal(x * model.random("w", Normal(0, 1)), 0.25));
  const auto rows = [](int count, int seed) {
    std::vector<double> y(count);
    for (int i = 0; i < count; ++i) y[i] = 2 + sample_normal(Key(seed).with(i));
    return Data{{"x", Tensor({count}, std::vector(count, 1.0))}, {"y", Tensor({count}, y)}};
  };
  const Posterior raw = fit(model, rows(200, 1), Map{.learning_rate = 0.05}, {.steps = 300});
  EXPECT_THAT([&] { conformal_intervals(raw, raw.predict(rows(1, 0))); }, fails_with("calibrate"));
  EXPECT_THAT([&] { calibrate(raw, {{"x", Tensor()}}); }, fails_with("the site \"y\""));
  calibrate(raw, rows(400, 2)).save(model_);
  const Posterior loaded = Posterior::load(model_);
  const Predictive predictive = loaded.predict(rows(1, 0));
  EXPECT_NEAR(summarise_regression(predictive)[0].std, 1, 0.12);
  const auto [lower, upper] = conformal_intervals(loaded, predictive)[0];
  EXPECT_NEAR(upper - lower, 2 * 1.645, 0.45);
}

TEST_F(SlowCommands, ShiftsHurtAndForeignRowsStandOut) {
  output_of(table_fit(houses_csv(300, 1), "price", 1200));
  EvaluateCommand command{query(houses_csv(200, 2)), true};
  command.stress = {{Shift::noise}, folder_.write("far.csv", "area,place\n900,town\n-700,town\n")};
  const Json json = Json::parse(output_of(command));
  ASSERT_EQ(json["shifts"].size(), 13);
  EXPECT_EQ(json["shifts"][0]["rmse"], json["rmse"]);
  // The price rises one for one with the area, whose standard deviation is 29.
  EXPECT_NEAR(json["shifts"][3]["rmse"], std::hypot(29 / 2.0, house_noise), 2.5);
  EXPECT_EQ(json["associations"][0]["first"], "std");
  EXPECT_GT(json["ood_auroc_epistemic_variance"], 0.99);
  command.stress = {{Shift::rotation}};
  EXPECT_THAT([&] { output_of(command); }, fails_with("rotation is for images"));
}

TEST_F(SlowCommands, AReportOnImagesShowsThemTurned) {
  write_idx_part(folder_, "train", 90);
  write_idx_part(folder_, "t10k", 30);
  output_of(image_fit(240));
  const Json json = Json::parse(output_of(EvaluateCommand{
      query_at(folder_.path()), true, 15, {{Shift::rotation}}, folder_ / "r.html"}));
  EXPECT_EQ(json["accuracy"], 1);
  EXPECT_NEAR(json["shifts"][24]["accuracy"], 1.0 / 3, 1e-9);  // Only the middle band stays.
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("data:image/png"));
  EXPECT_THAT(folder_.read("r.html"), HasSubstr("conv1.weight"));
  EXPECT_THAT(folder_.read("r.html"), Not(HasSubstr(folder_.path().string())));
}

TEST_F(Commands, SavedDrawsScoreAsTheModelDoes) {
  for (const Task task : {Task::classification, Task::regression}) {
    const bool classifies = task == Task::classification;
    const std::string text = classifies ? species_csv(40, 1) : houses_csv(40, 1);
    output_of(table_fit(text, "3"));
    output_of(PredictCommand{query(text), {}, folder_ / "draws.npy"});
    std::vector<double> labels(40);
    const Table table = parse_csv(text);
    for (int i = 0; i < 40; ++i) labels[i] = classifies ? i % 3 : number_at(table, "price", i);
    const Json scored = Json::parse(
        output_of(ScoreCommand{.draws = folder_ / "draws.npy",
                               .labels = folder_.write("y.npy", npy_doubles({40}, labels)),
                               .task = task,
                               .json = true}));
    const Json evaluated = evaluate(query(text));
    for (const char* key : {"nll", "aurc", classifies ? "mutual_information" : "crps"}) {
      EXPECT_NEAR(scored[key], evaluated[key], 1e-9) << key;
    }
  }
}

TEST_F(Commands, ScoreNamesWhatIsWrongWithItsFiles) {
  const auto scoring = [&](const Shape& shape, const std::vector<double>& draws,
                           const std::vector<double>& labels, bool logits = false) {
    const ScoreCommand command{folder_.write("p.npy", npy_doubles(shape, draws)),
                               folder_.write("y.npy", npy_doubles({std::ssize(labels)}, labels)),
                               Task::classification, logits, true};
    return [this, command] { return Json::parse(output_of(command)); };
  };
  EXPECT_THAT(scoring({1, 2}, {2, -1}, {0}), fails_with("p.npy[0] holds -1"));
  EXPECT_THAT(scoring({2, 1, 2}, {1, 0, 0.3, 0.3}, {0}), fails_with("p.npy[1, 0] adds up to 0.6"));
  EXPECT_THAT(scoring({1, 2}, {NAN, 0}, {0}, true), fails_with("holds NaN"));
  EXPECT_THAT(scoring({1, 2}, {1, 0}, {2}), fails_with("y.npy[0] is 2, but must be a class"));
  EXPECT_THAT(scoring({1, 2}, {1, 0}, {0, 1}), fails_with("has 1 row"));
  EXPECT_THAT(scoring({0, 2}, {}, {}), fails_with("is empty"));
  EXPECT_NEAR(scoring({2}, {0.2, 0.9}, {0, 1})()["nll"], -std::log(0.8 * 0.9) / 2, 1e-12);
  EXPECT_EQ(scoring({1, 3}, {1000, 0, -1000}, {1}, true)()["nll"], 1000);
  scoring({1, 2}, {0.4, 0.6}, {0}, true)();
  EXPECT_THAT(warnings_, HasSubstr("look like probabilities"));
}

}  // namespace
}  // namespace dubito
