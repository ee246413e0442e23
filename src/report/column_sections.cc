#include "report/column_sections.h"

#include <fmt/format.h>

#include <cmath>

#include "report/markup.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace dubito {
namespace {

std::string curve_name(const Report& report, const ColumnEffect::Curve& curve) {
  return report.classes.empty() ? "Mean " + shortened(report.targets.at(curve.output), 18)
                                : "Probability of " + class_name(report, curve.output);
}

Panel effect_panel(const Report& report, const ColumnEffect& effect) {
  Panel panel{.title = shortened(effect.column, 22),
              .note = percent(effect.relevance, 0),
              .x = {.label = shortened(effect.column, 30), .fixed = true},
              .y = {.label = effect.curves.size() > 1 ? "Probability"
                                                      : curve_name(report, effect.curves.front()),
                    .percent = !report.classes.empty()}};
  for (const double value : effect.values) panel.x.range.include(value);
  for (std::size_t i = 0; i < effect.labels.size(); ++i) {
    if (!effect.labels[i].empty()) panel.x.ticks.push_back({effect.values[i], effect.labels[i]});
  }
  for (const ColumnEffect::Curve& curve : effect.curves) {
    Series& series = panel.series.emplace_back(Series{.pen = nth_pen(panel.series.size())});
    for (std::size_t i = 0; const auto [mean, low, high] : curve.points)
      series.data.push_back({effect.values[i++], mean, low, high});
  }
  return panel;
}

Grid effect_table(const Report& report, const ColumnEffect& effect) {
  Grid grid{
      .caption = fmt::format("{} ({})", shortened(effect.column, 40), percent(effect.relevance, 0)),
      .header = {"Level"}};
  for (const std::string& label : effect.labels) grid.rows.push_back({{shortened(label, 24)}});
  const auto text = [&](double value) {
    return report.classes.empty() ? rounded(value) : percent(value);
  };
  for (const ColumnEffect::Curve& curve : effect.curves) {
    grid.header.push_back(curve_name(report, curve));
    for (std::size_t i = 0; const auto [mean, low, high] : curve.points)
      grid.rows[i++].cells.push_back(
          {.text = text(mean), .aside = text(low) + " to " + text(high)});
  }
  return grid;
}

Grid segment_table(const Report& report, const char* caption, std::vector<TableSegment> segments) {
  const bool classifies = !report.classes.empty();
  if (segments.empty()) return {};
  segments.push_back(report.segments.all);
  Grid grid{.caption = caption, .header = {"Segment", "Rows", "RMSE", "Level", "Coverage"}};
  if (classifies) grid.header = {"Segment", "Rows", "NLL", "Confidence", "Accuracy"};
  for (const TableSegment& segment : segments) {
    const RowOutcome& mean = segment.mean;
    const char* aside = !segment.is_beyond_chance   ? ""
                        : mean.kept < mean.promised ? "too sure"
                                                    : "too unsure";
    grid.rows.push_back({.heading = {shortened(segment.name, 60)},
                         .cells = {{with_decimals(static_cast<double>(segment.rows), 0)},
                                   {rounded(classifies ? mean.error : std::sqrt(mean.error))},
                                   {percent(mean.promised)},
                                   {.text = percent(mean.kept), .aside = aside}}});
  }
  return grid;
}

std::string of_first_target(const Report& report) {
  return report.targets.size() > 1 ? " This is of the first target." : "";
}

}  // namespace

Section effects_section(const Report& report) {
  Section section{
      .title = "What the leading columns do",
      .guide = fmt::format(
          "The mean prediction over a sample of the rows, if one column is set to each value in "
          "all of them. The band holds {} of the posterior's draws, and the percentage is the "
          "column's relevance. These are the model's associations, and need not be causes.{}",
          exact_percent(report.level), of_first_target(report)),
      .chart = {.name = "effects", .title = "The effect of each leading column"}};
  for (const ColumnEffect& effect : report.effects) {
    if (effect.values.empty()) {
      section.tables.push_back(effect_table(report, effect));
      continue;
    }
    section.chart.panels.push_back(effect_panel(report, effect));
    if (effect.curves.size() == 1 || !section.chart.legend.empty()) continue;
    for (const ColumnEffect::Curve& curve : effect.curves) {
      section.chart.legend.push_back(
          {class_name(report, curve.output), Mark::line, nth_pen(section.chart.legend.size())});
    }
  }
  return section;
}

Section segments_section(const Report& report) {
  return {
      .title = "Where it does worst",
      .guide =
          "Among the levels of each category and the fifths of each number. A segment is "
          "marked where its calibration is further off than chance allows among so many." +
          of_first_target(report),
      .tables = {segment_table(report, "The largest errors", report.segments.worst),
                 segment_table(report, "The least calibrated", report.segments.least_calibrated)}};
}

}  // namespace dubito
