#include <algorithm>
#include <set>

#include "report/charts/charts.h"
#include "report/charts/method_lines.h"

namespace dubito {
namespace {

Series bars(const Histogram& histogram, const Pen& pen) {
  const double width = (histogram.highest - histogram.lowest) / histogram.shares.size();
  Series series{.mark = Mark::bars, .pen = pen, .bin_width = width};
  for (std::size_t i = 0; i < histogram.shares.size(); ++i) {
    series.data.push_back({histogram.lowest + (i + 0.5) * width, histogram.shares[i]});
  }
  return series;
}

/// With each bin's share spread evenly over it.
double share_below(const Series& bars, double value) {
  double share = 0;
  for (const Datum& bin : bars.data) {
    share += bin.y * std::clamp((value - bin.x) / bars.bin_width + 0.5, 0.0, 1.0);
  }
  return share;
}

/// A line over bins that all methods share, since a narrow histogram's own are too fine to see.
/// Its peak is 1, so that wide and narrow ones both show.
Series outline(const Series& bars, const Range& range) {
  constexpr int bins = 30;
  const double width = (range.highest - range.lowest) / bins;
  Series line{.pen = bars.pen};
  for (int bin = 0; bin < bins; ++bin) {
    const double left = range.lowest + bin * width;
    line.data.push_back(
        {left + width / 2, share_below(bars, left + width) - share_below(bars, left)});
  }
  const double peak = std::ranges::max(line.data, {}, &Datum::y).y;
  for (Datum& datum : line.data) datum.y /= peak;
  return line;
}

Panel weights_panel(const Report& report, Summaries summaries, const std::string& site) {
  Panel panel{.title = site,
              .x = {.label = "Sampled value", .fixed = true},
              .y = {.label = "Share of values", .range = {0, 0}, .percent = true}};
  for (const MethodSummary& summary : summaries) {
    for (const Histogram& histogram : summary.first().weights) {
      if (histogram.site != site || histogram.shares.empty()) continue;
      panel.series.push_back(bars(histogram, summary.pen));
      panel.x.range.include(histogram.lowest);
      panel.x.range.include(histogram.highest);
    }
  }
  if (is_comparison(report)) {
    panel.y.label = "Frequency, relative to its peak";
    for (Series& series : panel.series) series = outline(series, panel.x.range);
  }
  return panel;
}

}  // namespace

Chart weights_chart(const Report& report, Summaries summaries) {
  Chart chart{.name = "weights",
              .title = "Histograms of sampled weights",
              .legend = method_legend(report, summaries)};
  std::set<std::string> sites;
  for (const MethodSummary& summary : summaries) {
    for (const Histogram& histogram : summary.first().weights) sites.insert(histogram.site);
  }
  for (const std::string& site : sites) {
    Panel panel = weights_panel(report, summaries, site);
    if (!panel.series.empty()) chart.panels.push_back(std::move(panel));
  }
  return chart;
}

}  // namespace dubito
