// Repeats, units, time, gaps and many levels, each fitted with no flag.

#include <gmock/gmock.h>

#include "support/made_tables.h"

namespace dubito {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::HasSubstr;
using ::testing::Lt;
using ::testing::Not;

using SlowRealTables = MadeTables;
using RealTables = MadeTables;

void line(MadeRow& row) {
  for (const char* name : {"b", "c", "d", "e"}) row.input(name);
  row.set("y", row.input("a") + row.normal("noise"));
}

/// Each has five columns of its own and an effect of sd 1.
MakeRow visits(Index each) {
  return [each](MadeRow& row) {
    MadeRow unit{.key = each > 1 ? Key(row.number / each) : row.key.with("unit")};
    line(unit);
    row.cells = unit.cells;
    row.set("y", std::stod(unit.cells["y"]) + 0.5 * row.input("dose") + 0.2 * row.normal("noise"));
  };
}

TEST_F(SlowRealTables, CopiesGiveTheModelOfTheDistinctRows) {
  const auto copied = [](MadeRow& row) {
    row.key = Key().with("train").with(row.number % 200);
    line(row);
  };
  output_of(default_fit(200, line));
  const std::string once = output_of(PredictCommand{new_rows(line, 50)});
  EXPECT_THAT(output_of(default_fit(1'800, copied)), HasSubstr("1,600 duplicates"));
  EXPECT_EQ(output_of(PredictCommand{new_rows(line, 50)}), once);

  FitCommand held = default_fit(1'800, copied);
  held.holdout = 0.3;
  output_of(held);
  EXPECT_GT(evaluate(new_rows(line))["coverage"], 0.83);
}

TEST_F(SlowRealTables, NewUnitsAreCoveredAndKnownOnesAreSharp) {
  EXPECT_THAT(output_of(default_fit(250 * 10, visits(10))), HasSubstr("250 units"));
  const Json fresh = evaluate(new_rows(visits(1)));
  EXPECT_THAT(fresh["coverage"].get<double>(), AllOf(Gt(0.85), Lt(0.95)));
  EXPECT_LT(fresh["rmse"], 1.12);
  const Json known = evaluate(new_rows(visits(10)));
  EXPECT_THAT(known["coverage"].get<double>(), AllOf(Gt(0.85), Lt(0.95)));
  EXPECT_LT(known["rmse"], 0.25);
}

TEST_F(SlowRealTables, ANamedGroupNeedNotComeWithNewRows) {
  const auto make = [](MadeRow& row) {
    row.set("y",
            row.input("x") + 2 * sample_normal(Key(row.number % 150)) + 0.3 * row.normal("noise"));
    row.set("batch", static_cast<double>(row.number % 150));
  };
  FitCommand fit = default_fit(1'200, make);
  fit.roles.group = "batch";
  output_of(fit);
  EXPECT_NEAR(numbers_of(predict(query("x\n0\n")), "std")[0], 2, 0.4);
  EXPECT_NEAR(numbers_of(predict(query("x,batch\n0,7\n")), "std")[0], 0.32, 0.08);
}

TEST_F(SlowRealTables, AnOptimiserLearnsNoLoneRowByItsEffect) {
  const auto make = [](MadeRow& row) {
    row.set("y", row.input("x") + row.normal("noise"));
    row.set("batch", static_cast<double>(row.number % 300));
  };
  FitCommand fit = default_fit(400, make);
  fit.roles.group = "batch";
  fit.network = "mlp:8";
  fit.likelihood = "student-t";
  fit.method = "map";
  fit.method_options = {{"validation", 0}};
  fit.options.keep.reset();
  output_of(fit);
  EXPECT_NEAR(evaluate(new_rows(make))["coverage"].get<double>(), 0.9, 0.05);
}

// The rows that are piled at zero may lie far above their latent values, but are no misses.
TEST_F(SlowRealTables, APlainNetworksMixtureIsWidenedToSuitNewRows) {
  for (const double least : {-100.0, 0.0}) {
    const auto make = [least](MadeRow& row) {
      const double signal = std::sin(2 * row.input("a")) + row.input("b") * row.input("c");
      for (const char* name : {"d", "e", "f", "g", "h"}) row.input(name);
      row.set("y", std::max(least, signal + 0.3 * row.normal("noise")));
    };
    FitCommand fit = default_fit(800, make);
    fit.network = "mlp:50,50";
    fit.likelihood = "mixture";
    fit.method = "map";
    fit.options.keep.reset();
    output_of(fit);
    // An interval takes in the whole pile or none of it.
    EXPECT_NEAR(evaluate(new_rows(make))["coverage"].get<double>(), least < 0 ? 0.9 : 0.95, 0.03);
  }
}

TEST_F(SlowRealTables, ScansOfOnePatientAreOneLabel) {
  const auto scans = [](Index each) {
    return [each](MadeRow& row) {
      MadeRow patient{.key = each > 1 ? Key(row.number / each) : row.key.with("patient")};
      line(patient);
      row.cells = patient.cells;
      row.input("angle");
      row.cells["y"] = std::stod(patient.cells["y"]) > 0 ? "ill" : "well";
    };
  };
  EXPECT_THAT(output_of(default_fit(120 * 15, scans(15))), HasSubstr("each counts as one row"));
  EXPECT_LT(evaluate(new_rows(scans(1)))["nll"], 0.58);  // The truth has 0.5.
}

TEST_F(SlowRealTables, LevelsKeepSlopesAndNoiseOfTheirOwn) {
  for (const auto& [name, levels] : {std::pair{"store_id", 14}, {"product", 120}}) {
    const auto make = [name = name, levels = levels](MadeRow& row) {
      const Index level = row.number % levels;
      row.cells[name] = fmt::format("n{}", level);
      row.set("y", row.input("x") * sample_normal(Key(level)) + 0.3 * row.normal("noise"));
    };
    output_of(default_fit(3'000, make));
    EXPECT_LT(evaluate(new_rows(make))["rmse"], 0.42) << name;
  }
  const auto noisy = [](Index stride) {
    return [stride](MadeRow& row) {
      const Index level = row.number * stride % 120;
      row.cells["gauge"] = fmt::format("n{}", level);
      row.set("y", row.input("x") + (level % 6 == 0 ? 2 : 0.2) * row.normal("noise"));
    };
  };
  output_of(default_fit(3'000, noisy(1)));
  EXPECT_GT(evaluate(new_rows(noisy(6)))["coverage"], 0.83);
}

TEST_F(SlowRealTables, AFewGapsThatMeanSomethingAreLearnt) {
  output_of(default_fit(900, [](MadeRow& row) {
    const bool is_gap = row.number % 60 == 0;
    row.set("y", row.input("x") + (is_gap ? -4 : 0) + 0.3 * row.normal("noise"));
    row.input("z");
    if (is_gap) row.cells["z"] = "";
  }));
  EXPECT_NEAR(numbers_of(predict(query("x,z\n0,\n")), "mean")[0], -4, 0.5);
}

TEST_F(SlowRealTables, APlaceholderDateCostsNoCycle) {
  const auto make = [](MadeRow& row) {
    row.cells["day"] = date_text(18'000 + static_cast<double>(row.number));
    row.set("y", (row.number % 7 < 2 ? 10 : 0) + row.normal("noise"));
  };
  output_of(default_fit(500, [&](MadeRow& row) {
    make(row);
    if (row.number == 40) row.cells["day"] = "1900-01-01";
  }));
  EXPECT_LT(evaluate(new_rows(make, 500))["rmse"], 1.3);
}

TEST_F(SlowRealTables, GrowthThatCompoundsIsCovered) {
  const auto from = [](double first) {
    return [first](MadeRow& row) {
      const double day = first + static_cast<double>(row.number);
      row.cells["day"] = date_text(18'000 + day);
      row.set("y", row.poisson(2 * std::exp(day / 170)));
    };
  };
  output_of(default_fit(560, from(0)));
  EXPECT_GT(evaluate(new_rows(from(560), 100))["coverage"], 0.8);
}

TEST_F(SlowRealTables, DatesGiveTheirCyclesAndTheirTrend) {
  const auto sales = [](double first) {
    return [first](MadeRow& row) {
      const double day = first + static_cast<double>(row.number) / 12;
      row.cells["when"] = date_text(18'631 + day);  // A Monday.
      row.set("y", 3 * std::cos(2 * std::numbers::pi * day) + (std::fmod(day, 7) >= 5 ? 4 : 0) +
                       0.05 * day + 0.5 * row.normal("noise"));
    };
  };
  output_of(default_fit(12 * 140, sales(0)));
  const Json scores = evaluate(new_rows(sales(140), 12 * 42));
  EXPECT_LT(scores["rmse"], 0.6);  // Without the trend it would be 1.3.
  EXPECT_GT(scores["coverage"], 0.85);
}

TEST_F(SlowRealTables, AWanderingLevelWidensTheFuture) {
  double level = 0;
  FitCommand fit = default_fit(900, [&](MadeRow& row) {
    level += 0.3 * row.normal("step");
    row.set("day", static_cast<double>(row.number));
    row.set("y", level + row.input("x") + 0.5 * row.normal("noise"));
  });
  fit.roles.time = "day";
  output_of(fit);
  // The truth is 0.3 sqrt(days ahead), besides the noise.
  const std::vector<double> deviations =
      numbers_of(predict(query("x,day\n0,450\n0,925\n0,1000\n0,1300\n")), "std");
  EXPECT_LT(deviations[0], 1.5);
  EXPECT_THAT(deviations[1], AllOf(Gt(1.2), Lt(2.6)));
  EXPECT_THAT(deviations[2], AllOf(Gt(2.2), Lt(4.8)));
  EXPECT_GT(deviations[3], 4.5);
}

TEST_F(SlowRealTables, WhatIsUnknownWidensTheAnswerAsMuchAsItMatters) {
  const auto make = [](MadeRow& row) {
    row.cells["shop"] = fmt::format("shop {}", row.number % 20);
    row.input("idle");
    row.set("y", 2 * row.input("x") + (row.number % 2 == 0 ? 4 : -4) + 0.3 * row.normal("noise"));
  };
  output_of(default_fit(1'500, make));
  const Table table =
      predict(query("x,idle,shop\n1,0,shop 2\n,0,shop 2\n1,,shop 2\n1,0,other\n1,0,\n"));
  const std::vector<double> deviations = numbers_of(table, "std");
  EXPECT_NEAR(deviations[0], 0.3, 0.06);
  EXPECT_NEAR(deviations[1], 2, 0.25);
  EXPECT_NEAR(deviations[2], 0.3, 0.06);
  EXPECT_NEAR(deviations[3], 4.4, 0.6);
  EXPECT_NEAR(deviations[4], 4, 0.4);
  EXPECT_NEAR(numbers_of(table, "mean")[1], 4, 0.2);
}

TEST_F(SlowRealTables, FarRowsAreCoveredOrInDoubt) {
  const auto curve = [](double first, double length) {
    return [=](MadeRow& row) {
      const double x = row.set("x", first + length * row.uniform("x"));
      row.set("y", 0.5 * x * x - 3 * x + 0.2 * row.normal("noise"));
    };
  };
  output_of(default_fit(600, curve(0, 4)));
  EXPECT_LT(evaluate(new_rows(curve(0, 4), 300))["interval_width"], 0.8);
  EXPECT_GT(evaluate(new_rows(curve(6, 20), 300))["coverage"], 0.85);

  output_of(default_fit(600, [](MadeRow& row) {
    row.cells["y"] = row.input("x") + 0.2 * row.normal("noise") > 0 ? "up" : "down";
  }));
  const std::vector<double> confidences = numbers_of(predict(query("x\n2\n60\n")), "confidence");
  EXPECT_GT(confidences[0], 0.99);
  EXPECT_LT(confidences[1], 0.7);
}

TEST_F(SlowRealTables, ManyLevelsGetShrunkenEffects) {
  const auto make = [](MadeRow& row) {
    double y = std::sin(2 * row.input("x")) + 0.7 * row.normal("noise");
    for (const char* name : {"item", "store", "noise"}) {
      const auto level = static_cast<Index>(1'200 * row.uniform(name[0] == 'n' ? "other" : name));
      row.cells[name] = fmt::format("{} {}", name, level);
      y += name[0] == 'n' ? 0 : 1.5 * sample_normal(Key(level).with(name));
    }
    row.set("y", y);
  };
  output_of(default_fit(15'000, make));
  const Json scores = evaluate(new_rows(make));
  EXPECT_LT(scores["rmse"], 0.83);  // Without the columns it would be 2.2.
  EXPECT_THAT(scores["coverage"].get<double>(), AllOf(Gt(0.87), Lt(0.94)));
  EXPECT_LT(info()["sites"]["hidden1.weight"][0], 20);  // The levels get no indicators.
}

TEST_F(RealTables, OutsideTrainingIsRareOnOrdinaryRowsAndCommonOnDriftedOnes) {
  const auto wide = [](MadeRow& row) {
    for (int k = 0; k < 60; ++k)
      row.set(fmt::format("x{}", k), std::exp(sample_normal(row.key.with(k))));
    row.set("y", row.normal("noise"));
  };
  output_of(table_fit(made_csv(150, "train", wide), "y", 20));
  Query rows = new_rows(wide, 300);
  rows.draws.draws = 1;
  EXPECT_LT(average(predict(rows), "outside_training"), 0.06);

  // Each column keeps its range, and neither is correlated with the other.
  const auto ring = [](double radius) {
    return [radius](MadeRow& row) {
      const double angle = 2 * std::numbers::pi * row.uniform("angle");
      row.set("a", radius * std::cos(angle) + 0.03 * row.normal("a"));
      row.set("b", radius * std::sin(angle) + 0.03 * row.normal("b"));
      row.set("y", row.normal("noise"));
    };
  };
  output_of(table_fit(made_csv(600, "train", ring(1)), "y", 20));
  EXPECT_LT(average(predict(new_rows(ring(1), 200)), "outside_training"), 0.04);
  EXPECT_GT(average(predict(new_rows(ring(0.5), 200)), "outside_training"), 0.9);
  EXPECT_THAT(warnings_, HasSubstr("never had together"));
}

TEST_F(RealTables, RareTextsAreNotStoredButStillMatch) {
  output_of(table_fit(made_csv(240, "train", everything_row), "y", 20));
  EXPECT_THAT(folder_.read("m.dubito"),
              AllOf(Not(HasSubstr("clinic")), Not(HasSubstr("item7")), HasSubstr("north")));
  const std::vector<double> means = numbers_of(
      predict(
          query("when,product,patient,shop,x,days\n2022-02-01,item7,p3@clinic.example,north,0,2\n"
                "2022-02-01,ITEM7,P3@Clinic.example,north,0,2\n2022-02-01,item7,p999@clinic."
                "example,north,0,2\n")),
      "mean");
  EXPECT_EQ(means[0], means[1]);
  EXPECT_NE(means[0], means[2]);
}

}  // namespace
}  // namespace dubito
