#include "report/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "report/markup.h"
#include "report/numbers.h"
#include "report/quantities.h"

namespace dubito {
namespace {

using Keys = std::vector<std::string_view>;
using Summaries = std::span<const MethodSummary>;

constexpr Quantity auroc{"auroc", "AUROC", Unit::none, Better::higher};

GridCell cell(const Spread& spread, int decimals) {
  if (!spread) return {};
  return {with_decimals(spread.mean, decimals),
          std::isfinite(spread.error) ? with_decimals(spread.error, decimals) : ""};
}

/// `typical` is a value of the cell's column, so that the column's decimals agree.
GridCell cell(const Spread& spread, Unit unit, double typical) {
  if (!spread) return {};
  if (unit == Unit::fraction) {
    GridCell percentage = cell({spread.count, 100 * spread.mean, 100 * spread.error}, 2);
    percentage.text += '%';
    return percentage;
  }
  if (!is_moderate(spread.mean) || !is_moderate(typical)) {
    return {rounded(spread.mean), std::isfinite(spread.error) ? rounded(spread.error) : ""};
  }
  // An NLL's differences matter, and not their ratio to it.
  return cell(spread, std::max(significant_decimals(typical), unit == Unit::nats ? 3 : 0));
}

/// Lower is better.
double loss(const Quantity& quantity, double value, double level) {
  if (quantity.better == Better::at_level) return std::abs(value - level);
  return quantity.better == Better::higher ? -value : value;
}

/// Of those that are finite and not 0.
double median_size(const std::vector<Spread>& column) {
  std::vector<double> sizes;
  for (const Spread& spread : column) {
    if (std::isnormal(spread.mean)) sizes.push_back(std::abs(spread.mean));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[(sizes.size() - 1) / 2];
}

/// A table with a row for each method, built a column at a time.
class MethodTable {
 public:
  MethodTable(const Report& report, Summaries summaries, std::string caption = "")
      : level_(report.level), summaries_(summaries), grid_{std::move(caption), {"Method"}} {
    for (const MethodSummary& summary : summaries) {
      GridRow& row = grid_.rows.emplace_back(GridRow{{summary.name}, summary.pen});
      if (summary.failures == 0) continue;
      row.heading.aside = fmt::format("{} of {} fits failed", summary.failures,
                                      summary.failures + summary.trials.size());
    }
  }

  void add(std::string title, const std::function<GridCell(const MethodSummary&)>& cell_of) {
    grid_.header.push_back(std::move(title));
    for (std::size_t i = 0; i < summaries_.size(); ++i) {
      grid_.rows[i].cells.push_back(cell_of(summaries_[i]));
    }
  }

  /// Marks the best, and those that equal it.
  void add(std::string title, const Quantity& quantity,
           const std::function<Spread(const MethodSummary&)>& spread_of) {
    std::vector<Spread> column;
    Range losses;
    for (const MethodSummary& summary : summaries_) {
      column.push_back(spread_of(summary));
      losses.include(loss(quantity, column.back().mean, level_));
    }
    const bool has_best = quantity.better != Better::neither && summaries_.size() > 1;
    const double typical = median_size(column);
    add(std::move(title), [&](const MethodSummary& summary) {
      const Spread& spread = column[&summary - summaries_.data()];
      GridCell made = cell(spread, quantity.unit, typical);
      made.best = has_best && loss(quantity, spread.mean, level_) == losses.lowest;
      return made;
    });
  }

  const Grid& grid() const { return grid_; }

 private:
  double level_;
  Summaries summaries_;
  Grid grid_;
};

GridCell lone_cell(const Spread& spread, std::string_view key) {
  return cell(spread, quantity(key).unit, spread.mean);
}

/// What a lone model's score should be read against.
std::string yardstick(const Report& report, const MethodSummary& summary, std::string_view key) {
  if (quantity(key).better == Better::at_level) return "aim: " + exact_percent(report.level);
  if (const Spread baseline = summary.score(fmt::format("baseline_{}", key))) {
    return "guessing: " + lone_cell({.mean = baseline.mean}, key).text;
  }
  if (key == "ece" && summary.score("ece_low")) {
    return fmt::format("95%: {} to {}", with_decimals(100 * summary.score("ece_low").mean, 2),
                       percent(summary.score("ece_high").mean, 2));
  }
  return "";
}

Grid lone_score_table(const Report& report, const MethodSummary& summary) {
  Grid grid{.header = {"Score", "Value"}};
  for (const std::string_view key :
       {"accuracy", "auroc", "average_precision", "rmse", "mae", "bias", "nll", "brier", "crps",
        "ece", "ece_equal_mass", "ece_floor", "coverage", "interval_width", "calibration_error",
        "aurc", "set_coverage", "set_size"}) {
    GridCell value = lone_cell(summary.score(key), key);
    value.aside = yardstick(report, summary, key);
    grid.rows.push_back(
        {.heading = {.text = label(key, report), .aside = std::string(quantity(key).meaning)},
         .cells = {value}});
  }
  grid.rows.push_back({.heading = {"Seconds to fit"}, .cells = {lone_cell(summary.seconds(), "")}});
  return grid;
}

/// The mean over trials of one coefficient of the association like `pair`.
Spread coefficient(const MethodSummary& summary, const Association& pair,
                   double Association::*which) {
  return summary.over_trials([&](const Trial& trial) {
    for (const Association& found : associations(trial.shifted)) {
      if (found.shift == pair.shift && found.first == pair.first && found.second == pair.second) {
        return found.*which;
      }
    }
    return Spread{}.mean;
  });
}

std::string pair_name(const Association& pair) {
  return fmt::format("{} with {}", heading(quantity(pair.first).name), quantity(pair.second).name);
}

}  // namespace

Grid score_table(const Report& report, Summaries summaries) {
  if (summaries.empty()) return {};
  if (!is_comparison(report)) return lone_score_table(report, summaries.front());
  const Keys keys = is_regression(report)
                        ? Keys{"nll",
                               "rmse",
                               "mae",
                               "bias",
                               "crps",
                               "coverage",
                               "interval_width",
                               "calibration_error"}
                        : Keys{"nll", "accuracy",  "auroc",        "average_precision", "brier",
                               "ece", "ece_floor", "set_coverage", "set_size"};
  MethodTable table(report, summaries);
  for (const std::string_view key : keys) {
    table.add(heading(quantity(key).name), quantity(key),
              [&](const MethodSummary& summary) { return summary.score(key); });
  }
  table.add("Seconds", {.key = "seconds", .name = "seconds", .better = Better::lower},
            [](const MethodSummary& summary) { return Spread{.mean = summary.seconds().mean}; });
  return table.grid();
}

Grid target_table(const Report& report, Summaries summaries) {
  const Keys keys{"nll", "rmse", "mae", "bias", "crps", "coverage", "interval_width"};
  Grid grid{.caption = "Each target", .header = {"Target"}};
  for (const std::string_view key : keys) grid.header.push_back(heading(quantity(key).name));
  for (std::size_t target = 0; target < report.targets.size(); ++target) {
    for (const MethodSummary& summary : summaries) {
      GridRow row{.heading = {.text = shortened(report.targets[target], 22),
                              .aside = is_comparison(report) ? summary.name : ""}};
      for (const std::string_view key : keys) {
        const Spread spread = summary.over_trials([&](const Trial& trial) {
          const std::vector<Scores>& own = trial.clean.targets;
          return score_of(target < own.size() ? own[target] : Scores{}, key);
        });
        row.cells.push_back(lone_cell(spread, key));
      }
      grid.rows.push_back(std::move(row));
    }
  }
  return grid;
}

std::vector<Grid> detection_tables(const Report& report, Summaries summaries) {
  if (summaries.empty()) return {};
  const std::string errors = is_regression(report) ? "worst tenth of errors" : "errors";
  if (!is_comparison(report)) {
    Grid grid{.header = {"Measure", "Mean", "AUROC, " + errors, "AUROC, second data set"}};
    for (const std::string_view measure : measures(report)) {
      const MethodSummary& model = summaries.front();
      grid.rows.push_back({.heading = {label(measure, report)},
                           .cells = {lone_cell(model.score(measure), measure),
                                     cell(model.score(fmt::format("error_auroc_{}", measure)), 3),
                                     cell(model.score(fmt::format("ood_auroc_{}", measure)), 3)}});
    }
    return {grid};
  }

  const auto table_of = [&](std::string_view prefix, const std::string& spotted) {
    MethodTable table(report, summaries, "AUROC for spotting the " + spotted);
    for (const std::string_view measure : measures(report)) {
      table.add(heading(quantity(measure).name), auroc, [&](const MethodSummary& summary) {
        return summary.score(fmt::format("{}_auroc_{}", prefix, measure));
      });
    }
    return table.grid();
  };
  return {table_of("error", errors), table_of("ood", "second data set")};
}

Grid association_table(const Report& report, Summaries summaries, const std::string& shift) {
  const auto shifted = std::ranges::find_if(
      summaries, [&](const MethodSummary& summary) { return !summary.severities(shift).empty(); });
  if (shifted == summaries.end()) return {};
  std::vector<Association> pairs = associations(shifted->first().shifted);
  std::erase_if(pairs, [&](const Association& pair) { return pair.shift != shift; });
  const auto pearson = [](const MethodSummary& summary, const Association& pair) {
    return cell(coefficient(summary, pair, &Association::pearson), 2);
  };
  const auto cosine = [](const MethodSummary& summary, const Association& pair) {
    return cell(coefficient(summary, pair, &Association::cosine), 2);
  };

  if (!is_comparison(report)) {
    Grid grid{.caption = "Across the severities", .header = {"Pair", "Pearson", "Cosine"}};
    for (const Association& pair : pairs) {
      grid.rows.push_back({.heading = {pair_name(pair)},
                           .cells = {pearson(*shifted, pair), cosine(*shifted, pair)}});
    }
    return grid;
  }
  MethodTable table(report, summaries, "Pearson correlation across the severities");
  for (const Association& pair : pairs) {
    table.add(pair_name(pair), [&](const MethodSummary& summary) {
      GridCell both = pearson(summary, pair);
      both.aside = "cosine " + cosine(summary, pair).text;
      return both;
    });
  }
  return table.grid();
}

}  // namespace dubito
