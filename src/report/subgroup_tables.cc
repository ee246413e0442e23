#include "report/subgroup_tables.h"

#include <fmt/format.h>

#include <algorithm>

#include "criticism/subgroups.h"
#include "report/markup.h"
#include "report/numbers.h"

namespace dubito {
namespace {

GridCell share_cell(double share) { return {std::isnan(share) ? "" : percent(share)}; }

GridCell rows_cell(const Subgroup& group) { return {with_decimals(group.rows, 0)}; }

GridCell coverage_cell(const Subgroup& group, const std::vector<Subgroup>& short_groups) {
  GridCell cell = share_cell(group.coverage);
  if (std::ranges::count(short_groups, group.index, &Subgroup::index) > 0) cell.aside = "too low";
  return cell;
}

Grid tenth_table(const Report& report, const std::vector<Subgroup>& tenths) {
  Grid grid{.caption = "By tenth of the prediction",
            .header = {"Tenth", "Rows", "Mean prediction", "Mean actual", "Coverage"}};
  if (report.classes.size() == 2) {
    grid.caption = "By tenth of the probability of " + class_name(report, 1);
    grid.header = {"Tenth", "Rows", "Mean probability", "Actual share", "Set coverage"};
  } else if (!is_regression(report)) {
    grid.caption = "By tenth of the confidence";
    grid.header = {"Tenth", "Rows", "Mean confidence", "Accuracy", "Set coverage"};
  }
  const auto mean_cell = [&](double mean) {
    return is_regression(report) ? GridCell{rounded(mean)} : share_cell(mean);
  };
  const std::vector<Subgroup> short_tenths = undercovered(tenths, report.level);
  for (const Subgroup& tenth : tenths) {
    grid.rows.push_back({.heading = {std::to_string(tenth.index + 1)},
                         .cells = {rows_cell(tenth), mean_cell(tenth.prediction),
                                   mean_cell(tenth.actual), coverage_cell(tenth, short_tenths)}});
  }
  return grid;
}

}  // namespace

Grid class_table(const Report& report, const MethodSummary& summary) {
  const std::vector<Subgroup> all = summary.classes();
  const std::vector<Subgroup> shown = worst_classes(all);
  const std::vector<Subgroup> short_classes = undercovered(all, report.level);
  Grid grid{.caption = shown.size() == all.size()
                           ? "By class"
                           : fmt::format("The worst {} of {} classes", shown.size(), all.size()),
            .header = {"True class", "Rows", "Accuracy", "Set coverage"}};
  for (const Subgroup& group : shown) {
    grid.rows.push_back({.heading = {class_name(report, group.index)},
                         .cells = {rows_cell(group), share_cell(group.actual),
                                   coverage_cell(group, short_classes)}});
  }
  return grid;
}

std::vector<Grid> tenth_tables(const Report& report, const MethodSummary& summary) {
  const std::size_t targets = summary.first().clean.tenths.size();
  std::vector<Grid> grids;
  for (std::size_t target = 0; target < targets; ++target) {
    grids.push_back(tenth_table(report, summary.tenths(target)));
    if (targets > 1) grids.back().caption += " of " + shortened(report.targets.at(target), 22);
  }
  return grids;
}

Grid threshold_table(const Report& report, const MethodSummary& summary) {
  const std::vector<OperatingPoint>& points = summary.first().clean.thresholds;
  if (points.empty()) return {};
  Grid grid{.header = {"Probability of " + class_name(report, 1), "Flagged", "Precision", "Recall",
                       "False positive rate"}};
  for (std::size_t i = 0; i < points.size(); ++i) {
    GridRow& row = grid.rows.emplace_back(GridRow{{"≥ " + exact_percent(points[i].threshold)}});
    for (const auto rate : {&OperatingPoint::flagged, &OperatingPoint::precision,
                            &OperatingPoint::recall, &OperatingPoint::false_positive_rate}) {
      const auto own = [&](const Trial& trial) { return trial.clean.thresholds.at(i).*rate; };
      row.cells.push_back(share_cell(summary.over_trials(own).mean));
    }
  }
  return grid;
}

}  // namespace dubito
