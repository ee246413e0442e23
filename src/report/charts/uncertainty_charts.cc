#include <algorithm>

#include "report/charts/charts.h"
#include "report/charts/method_lines.h"
#include "report/quantities.h"

namespace dubito {
namespace {

using Keys = std::vector<std::string_view>;

Axis severity_axis(Summaries summaries, const std::string& shift) {
  Axis axis{.label = severity_name(shift), .fixed = true};
  for (const MethodSummary& summary : summaries) {
    for (const double severity : summary.severities(shift)) axis.range.include(severity);
  }
  if (shift == "rotation") axis.step = 30;
  return axis;
}

Panel shift_panel(const Report& report, Summaries summaries, const std::string& shift,
                  std::string_view key) {
  Panel panel{.title = heading(quantity(key).name),
              .x = severity_axis(summaries, shift),
              .y = axis_for(key, report)};
  panel.y.range.include(0);
  for (const MethodSummary& summary : summaries) {
    Series& line = panel.series.emplace_back(Series{.pen = summary.pen});
    for (const double severity : summary.severities(shift)) {
      line.data.push_back(datum_at(severity, summary.shifted_score(shift, severity, key)));
    }
  }
  if (key == "accuracy" || key == "coverage") {
    panel.y.range = {0, 1};
    panel.y.fixed = true;
  }
  if (key == "coverage") panel.horizontal = ReferenceLine{report.level};
  return panel;
}

bool has_data(const Panel& panel) {
  return std::ranges::any_of(panel.series, [](const Series& series) {
    return std::ranges::any_of(series.data, is_drawable, &Datum::y);
  });
}

Panel risk_panel(const Report& report, Summaries summaries, std::string_view measure) {
  const auto curve_of = [&](const Trial& trial) {
    const auto found = trial.clean.risk.find(std::string(measure));
    return found == trial.clean.risk.end() ? Curve{} : found->second;
  };
  Panel panel{.title = "By " + std::string(quantity(measure).name),
              .x = {.label = "Rows kept, most certain first",
                    .range = {0, 1},
                    .fixed = true,
                    .percent = true},
              .y = is_regression(report) ? axis_for("rmse", report)
                                         : Axis{.label = "Error rate", .percent = true},
              .series = mean_curves(summaries, curve_of)};
  if (panel.series.size() == 1)
    panel.horizontal = ReferenceLine{panel.series[0].data.back().y, "all rows"};
  return panel;
}

}  // namespace

Chart shift_chart(const Report& report, Summaries summaries, const std::string& shift) {
  const Keys keys = is_regression(report) ? Keys{"rmse", "coverage",           "interval_width",
                                                 "std",  "aleatoric_variance", "epistemic_variance"}
                                          : Keys{"accuracy",           "ece",       "entropy",
                                                 "mutual_information", "aleatoric", "epistemic"};
  Chart chart{.name = "shift-" + shift,
              .title = "Scores and uncertainty under " + shift,
              .legend = method_legend(report, summaries)};
  // The name becomes a file's.
  std::ranges::replace_if(
      chart.name, [](char letter) { return letter < 'a' || letter > 'z'; }, '-');
  for (const std::string_view key : keys) {
    Panel panel = shift_panel(report, summaries, shift, key);
    if (has_data(panel)) chart.panels.push_back(std::move(panel));
  }
  return chart;
}

Chart risk_chart(const Report& report, Summaries summaries) {
  // The other measures of a classifier rank rows much as one of these does.
  const Keys keys = is_regression(report) ? Keys{"std", "aleatoric_variance", "epistemic_variance"}
                                          : Keys{"confidence", "entropy", "mutual_information"};
  Chart chart{
      .name = "risk", .title = "Risk against coverage", .legend = method_legend(report, summaries)};
  Range shared{0, 0};
  for (const std::string_view measure : keys) {
    Panel panel = risk_panel(report, summaries, measure);
    if (!has_data(panel)) continue;
    shared.include(y_range(panel).highest);
    chart.panels.push_back(std::move(panel));
  }
  for (Panel& panel : chart.panels) panel.y.range = shared;
  return chart;
}

}  // namespace dubito
