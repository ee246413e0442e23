#include <gmock/gmock.h>

#include "app/evaluate/evaluate.h"
#include "support/made_tables.h"

namespace dubito {
namespace {

using ::testing::HasSubstr;

/// y = 2 a + sin(2 b) + the shop's effect, in noise that c alone sets.
void known_row(MadeRow& row) {
  const bool is_north = row.uniform("shop") < 0.5;
  row.cells["shop"] = is_north ? "north" : "south";
  row.input("idle");
  const double noise = (row.input("c") > 0 ? 1 : 0.2) * row.normal("noise");
  row.set("y", 2 * row.input("a") + std::sin(2 * row.input("b")) + (is_north ? 0.7 : -0.7) + noise);
}

class Explaining : public MadeTables {
 protected:
  Table explain(const MakeRow& make, Index rows, std::vector<std::string> copied = {}) {
    return parse_csv(output_of(PredictCommand{
        .query = new_rows(make, rows), .copied = std::move(copied), .explain = true}));
  }

  static void expect_sum(const Table& table, const std::string& baseline, const std::string& prefix,
                         const std::string& total, const std::string& suffix = "") {
    for (Index row = 0; row < table.rows(); ++row) {
      double sum = number_at(table, baseline + suffix, row);
      double size = std::abs(sum);
      for (const std::string& name : table.names()) {
        if (!name.starts_with(prefix) || !name.ends_with(suffix)) continue;
        sum += number_at(table, name, row);
        size += std::abs(number_at(table, name, row));
      }
      // Each is printed to nine digits.
      EXPECT_NEAR(sum, number_at(table, total + suffix, row), 1e-8 * size) << total;
    }
  }

  /// The root mean square of a column less `truth`.
  template <class Truth>
  static double distance(const Table& table, const std::string& name, const Truth& truth) {
    double squares = 0;
    for (Index row = 0; row < table.rows(); ++row)
      squares += std::pow(number_at(table, name, row) - truth(row), 2) / table.rows();
    return std::sqrt(squares);
  }

  FitCommand short_fit(const std::vector<std::string>& targets) {
    FitCommand fit = default_fit(150, everything_row);
    fit.targets = targets;
    fit.network = "boosted:6";
    fit.options = {.steps = 120, .keep = 20, .threads = 1};
    return fit;
  }
};
using SlowExplaining = Explaining;

TEST_F(SlowExplaining, RecoversKnownEffectsAndTheSourceOfDoubt) {
  output_of(default_fit(4'000, known_row));
  const Table table = explain(known_row, 300, {"a", "b", "c", "shop"});
  const auto of = [&](const char* name, Index row) { return number_at(table, name, row); };
  EXPECT_LT(distance(table, "effect_a", [&](Index i) { return 2 * of("a", i); }), 0.15);
  EXPECT_LT(distance(table, "effect_b", [&](Index i) { return std::sin(2 * of("b", i)); }), 0.15);
  const auto shop = [&](Index i) { return (*table.find("shop"))[i] == "north" ? 0.7 : -0.7; };
  EXPECT_LT(distance(table, "effect_shop", shop), 0.15);
  EXPECT_LT(distance(table, "doubt_c", [&](Index i) { return of("c", i) > 0 ? 0.4 : -0.4; }), 0.15);
  for (const char* idle : {"effect_idle", "doubt_idle", "doubt_shop"})
    EXPECT_LT(distance(table, idle, [](Index) { return 0; }), 0.05) << idle;

  const Table gaps = explain([](MadeRow& row) { known_row(row), row.cells["a"] = ""; }, 20);
  EXPECT_GT(average(gaps, "doubt_a"), 1);
}

TEST_F(SlowExplaining, TheReportHasTheEffectsAndTheSegmentsThatFail) {
  output_of(default_fit(3'000, known_row));
  const Query rows = new_rows([](MadeRow& row) {
    known_row(row);
    if (row.normal("idle") > 1) row.set("y", std::stod(row.cells["y"]) + 4);
  });
  std::ostringstream ignored;
  const Console console{.out = ignored, .err = ignored};
  const Predictor predictor = Predictor::open(rows);
  const Report report = evaluation_of(predictor, predictor.chunks(rows.data, true, console), rows,
                                      {.for_report = true}, console);
  const ColumnEffect& first = report.effects.at(0);
  ASSERT_EQ(first.column, "a");
  const std::vector<ColumnEffect::Point>& points = first.curves.at(0).points;
  EXPECT_NEAR((points.back().mean - points[0].mean) / (first.values.back() - first.values[0]), 2,
              0.1);
  EXPECT_LT(points[0].low, points[0].mean);
  EXPECT_GT(points[0].high, points[0].mean);
  for (const auto& found : {report.segments.worst, report.segments.least_calibrated}) {
    EXPECT_THAT(found.at(0).name, ::testing::StartsWith("idle: 0."));
    EXPECT_TRUE(found[0].is_beyond_chance);
  }
  EXPECT_THAT(html_page(report), AllOf(HasSubstr("too sure"), HasSubstr("leading columns")));
}

TEST_F(Explaining, SharesAddUpForEveryTask) {
  FitCommand counts = short_fit({"y"});
  counts.roles.exposure = "days";
  output_of(counts);
  Table table = explain(strange_row, 7);
  expect_sum(table, "baseline", "effect_", "mean");
  expect_sum(table, "baseline_doubt", "doubt_", "std");
  EXPECT_NE(number_at(table, "effect_days", 0), 0);

  output_of(short_fit({"y", "days"}));
  expect_sum(explain(strange_row, 3), "baseline", "effect_", "mean", "_days");

  output_of(short_fit({"shop"}));
  table = explain(strange_row, 3);
  expect_sum(table, "baseline", "effect_", "p_south");
  expect_sum(table, "baseline_doubt", "doubt_", "entropy");

  output_of(short_fit({"product"}));
  expect_sum(explain(strange_row, 2), "baseline", "effect_", "confidence");
}

}  // namespace
}  // namespace dubito
