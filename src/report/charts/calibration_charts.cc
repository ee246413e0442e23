#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/charts/charts.h"
#include "report/charts/method_lines.h"
#include "report/markup.h"
#include "report/numbers.h"
#include "report/quantities.h"

namespace dubito {
namespace {

Axis unit_axis(std::string label) {
  return {.label = std::move(label), .range = {0, 1}, .fixed = true, .percent = true};
}

/// Every trial's rows together.
std::vector<ReliabilityBin> pooled_bins(const MethodSummary& summary) {
  std::vector<ReliabilityBin> pooled(summary.first().clean.reliability.size());
  for (const Trial* trial : summary.trials) {
    if (trial->clean.reliability.size() != pooled.size()) continue;
    for (std::size_t i = 0; i < pooled.size(); ++i) {
      const ReliabilityBin& bin = trial->clean.reliability[i];
      if (bin.rows == 0) continue;
      pooled[i].rows += bin.rows;
      const double weight = static_cast<double>(bin.rows) / pooled[i].rows;
      pooled[i].confidence += weight * (bin.confidence - pooled[i].confidence);
      pooled[i].accuracy += weight * (bin.accuracy - pooled[i].accuracy);
    }
  }
  return pooled;
}

/// With Wilson's 95% interval, which stays sound for a few rows and at 0 and 1.
Datum accuracy_of(const ReliabilityBin& bin, double rows) {
  constexpr double z = 1.96;
  const double p = bin.accuracy;
  const double centre = (rows * p + z * z / 2) / (rows + z * z);
  const double reach = z * std::sqrt(rows * p * (1 - p) + z * z / 4) / (rows + z * z);
  return {bin.confidence, p, centre - reach, centre + reach};
}

Panel reliability_panel(const Report& report, const MethodSummary& summary) {
  const std::vector<ReliabilityBin> bins = pooled_bins(summary);
  Series shares{.mark = Mark::bars, .pen = pale_pen, .bin_width = 1.0 / bins.size()};
  Series accuracies{.mark = Mark::points, .pen = summary.pen};
  const double repeats = summary.repeats();
  const double all_rows = summary.rows();
  for (std::size_t i = 0; i < bins.size(); ++i) {
    if (bins[i].rows == 0) continue;
    const double rows = bins[i].rows / repeats;
    shares.data.push_back({.x = (i + 0.5) * shares.bin_width,
                           .y = rows / all_rows,
                           .label = with_decimals(std::max(1.0, rows), 0)});
    accuracies.data.push_back(accuracy_of(bins[i], rows));
  }
  return {.title = is_comparison(report) ? summary.name : "Reliability",
          .note = "ECE " + percent(summary.score("ece").mean, 2),
          .x = unit_axis("Confidence"),
          .y = unit_axis("Accuracy, and share of rows"),
          .series = {shares, accuracies},
          .diagonal = true};
}

/// The same lines, less the diagonal.
Panel gap_panel(Panel panel) {
  for (Series& series : panel.series) {
    for (Datum& datum : series.data) {
      datum = {datum.x, datum.y - datum.x, datum.low - datum.x, datum.high - datum.x};
    }
  }
  panel.title = "The gap, magnified";
  panel.y = {.label = "Coverage less level", .range = {-0.02, 0.02}, .percent = true};
  panel.diagonal = false;
  panel.horizontal = ReferenceLine{0};
  return panel;
}

Panel pit_panel(const MethodSummary& summary) {
  const std::vector<double>& shares = summary.first().clean.pit;
  Series bars{.mark = Mark::bars, .pen = pale_pen, .bin_width = 1.0 / shares.size()};
  for (std::size_t i = 0; i < shares.size(); ++i)
    bars.data.push_back({(i + 0.5) * bars.bin_width, shares[i]});
  return {.title = "Ranks (PIT)",
          .x = unit_axis("Predicted chance of a lower value"),
          .y = {.label = "Share of values", .range = {0, 2 * bars.bin_width}, .percent = true},
          .series = {bars},
          .horizontal = ReferenceLine{bars.bin_width}};
}

Panel predicted_panel(const Report& report, const MethodSummary& summary, const Range& range) {
  Series held{.mark = Mark::points, .pen = summary.pen};
  Series missed{.mark = Mark::points, .pen = miss_pen};
  for (const PredictedRow& row : summary.first().clean.predicted) {
    const bool holds = row.lower <= row.actual && row.actual <= row.upper;
    (holds ? held : missed).data.push_back({row.actual, row.mean, row.lower, row.upper});
  }
  const std::string target = report.targets.empty() ? "value" : shortened(report.targets[0], 11);
  return {.title = is_comparison(report) ? summary.name : "Predictions",
          .note = fmt::format("{} of {} missed", missed.data.size(),
                              missed.data.size() + held.data.size()),
          .x = {.label = "Actual " + target, .range = range, .fixed = true},
          .y = {.label = "Predicted " + target, .range = range, .fixed = true},
          .series = {held, missed},
          .diagonal = true};
}

/// One range for all, from the actual values, so that a wild method cannot flatten the rest.
Range predicted_range(Summaries summaries) {
  Range range;
  for (const MethodSummary& summary : summaries) {
    for (const PredictedRow& row : summary.first().clean.predicted) range.include(row.actual);
  }
  const double width = std::max(0.0, range.highest - range.lowest);
  const Range widest{range.lowest - width, range.highest + width};
  for (const MethodSummary& summary : summaries) {
    for (const PredictedRow& row : summary.first().clean.predicted) {
      if (row.mean >= widest.lowest && row.mean <= widest.highest) range.include(row.mean);
    }
  }
  return {range.lowest - width / 12, range.highest + width / 12};
}

}  // namespace

Chart reliability_chart(const Report& report, Summaries summaries) {
  Chart chart{.name = "reliability", .title = "Accuracy against confidence"};
  for (const MethodSummary& summary : summaries) {
    if (summary.first().clean.reliability.empty()) continue;
    chart.panels.push_back(reliability_panel(report, summary));
  }
  chart.legend = {{"Accuracy, 95% interval", Mark::points, sample_pen(summaries)},
                  {"Rows in the bin", Mark::bars, pale_pen}};
  return chart;
}

bool shows_pit(Summaries summaries) {
  return summaries.size() == 1 && summaries[0].trials.size() == 1 &&
         !summaries[0].first().clean.pit.empty();
}

Chart coverage_chart(const Report& report, Summaries summaries) {
  Chart chart{.name = "coverage",
              .title = "Coverage of intervals against their level",
              .legend = method_legend(report, summaries)};
  const Panel panel{
      .title = "Coverage",
      .x = unit_axis("Level of the central interval"),
      .y = unit_axis("Rows within the interval"),
      .series = mean_curves(summaries, [](const Trial& trial) { return trial.clean.coverage; }),
      .diagonal = true};
  if (!panel.series.empty()) chart.panels = {panel, gap_panel(panel)};
  if (shows_pit(summaries)) chart.panels.push_back(pit_panel(summaries.front()));
  return chart;
}

Chart predicted_chart(const Report& report, Summaries summaries) {
  Chart chart{.name = "predicted", .title = "Predicted against actual values"};
  const Range range = predicted_range(summaries);
  for (const MethodSummary& summary : summaries) {
    if (summary.first().clean.predicted.empty()) continue;
    chart.panels.push_back(predicted_panel(report, summary, range));
  }
  chart.legend = {{fmt::format("Mean, {} interval", exact_percent(report.level)), Mark::points,
                   sample_pen(summaries)},
                  {"Missed", Mark::points, miss_pen}};
  return chart;
}

}  // namespace dubito
