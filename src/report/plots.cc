#include "dubito/plots.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "report/drawing/chart.h"
#include "report/numbers.h"

namespace dubito {
namespace {

/// The shares of all the values in equal bins. Counts get bins that hold whole numbers evenly.
Series histogram(std::span<const double> values) {
  Range range;
  for (const double value : values) range.include(value);
  Series series{.mark = Mark::bars, .pen = nth_pen(0)};
  if (range.lowest > range.highest) return series;

  const double wanted = std::clamp(std::round(std::sqrt(values.size())), 5.0, 30.0);
  const double span = range.highest - range.lowest;
  const bool whole = std::ranges::all_of(values, [](double x) { return x == std::round(x); });
  double width = whole ? std::ceil((span + 1) / wanted) : span / wanted;
  if (width == 0) width = std::abs(range.lowest) / wanted;
  const double start = range.lowest - (whole ? 0.5 : span == 0 ? width / 2 : 0);
  const double bins = std::clamp(std::ceil((range.highest - start) / width), 1.0, wanted);

  series.bin_width = width;
  for (int bin = 0; bin < bins; ++bin) series.data.push_back({.x = start + (bin + 0.5) * width});
  for (const double value : values) {
    if (!is_drawable(value)) continue;
    const auto bin = static_cast<std::size_t>(std::min((value - start) / width, bins - 1));
    series.data[bin].y += 1.0 / values.size();
  }
  return series;
}

}  // namespace

std::string plot_check(std::span<const double> replicated, double observed,
                       const std::string& statistic) {
  if (replicated.empty()) fail("plot_check {}: there are no replicates.", in_quotes(statistic));
  if (std::isnan(observed) ||
      std::ranges::any_of(replicated, [](double x) { return std::isnan(x); })) {
    fail("plot_check {}: the statistic is NaN for the {} data. Choose one that is always defined.",
         in_quotes(statistic), std::isnan(observed) ? "observed" : "replicated");
  }
  const double at_least =
      std::ranges::count_if(replicated, [&](double x) { return x >= observed; });

  Panel panel{
      .title = "Predictive check",
      .note = "p = " + with_decimals(at_least / replicated.size(), 3),
      .x = {.label = statistic},
      .y = {.label = "Share of " + counted(std::ssize(replicated), "replicate"), .percent = true},
      .series = {histogram(replicated)},
      .vertical = ReferenceLine{observed, "observed " + rounded(observed)}};
  panel.y.range.include(1.15 * y_range(panel).highest);  // Room for the rule's label.
  return standalone_svg(
      {.name = "check", .title = "Posterior predictive check of " + statistic, .panels = {panel}});
}

}  // namespace dubito
