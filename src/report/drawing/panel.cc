#include "report/drawing/panel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/drawing/marks.h"
#include "report/markup.h"

namespace dubito {
namespace {

constexpr double title_size = 13;
constexpr double tick_size = 11;
constexpr double margin = 4;

std::string text_at(double x, double y, std::string_view text, std::string_view attributes = "") {
  if (text.empty()) return "";
  return fmt::format(R"(<text x="{}" y="{}"{}{}>{}</text>)", pixels(x), pixels(y),
                     attributes.empty() ? "" : " ", attributes, escaped(text));
}

std::string segment(double x1, double y1, double x2, double y2) {
  return fmt::format("M{} {} {} {}", pixels(x1), pixels(y1), pixels(x2), pixels(y2));
}

double widest_label(const Scale& scale) {
  double widest = 0;
  for (const AxisTick& tick : scale.ticks()) widest = std::max(widest, text_width(tick.label));
  return widest * tick_size;
}

Range x_range(const Panel& panel) {
  Range range;
  for (const Series& series : panel.series) {
    for (const Datum& datum : series.data) {
      range.include(datum.x - series.bin_width / 2);
      range.include(datum.x + series.bin_width / 2);
    }
  }
  if (panel.vertical) range.include(panel.vertical->at);
  return range;
}

Plot lay_out(const Panel& panel) {
  Plot plot{Scale(panel.x, x_range(panel)), Scale(panel.y, y_range(panel))};
  plot.left = std::max(56.0, std::ceil(widest_label(plot.y)) + 24);
  plot.right = panel_width - std::max(18.0, std::ceil(widest_label(plot.x) / 2) + 1);
  plot.top = 30;
  plot.bottom = panel_height - 44;
  return plot;
}

std::string draw_heading(const Panel& panel, const Plot& plot) {
  const double room = plot.right - plot.left - text_width(panel.note) * tick_size;
  return text_at(plot.left, 19, shortened(panel.title, room / title_size / 1.12),  // Bold is wider.
                 fmt::format(R"(font-size="{}" font-weight="bold")", title_size)) +
         text_at(plot.right, 19, panel.note,
                 fmt::format(R"(font-size="{}" text-anchor="end" fill="#555")", tick_size));
}

std::string draw_axes(const Panel& panel, const Plot& plot) {
  std::string grid;
  std::string frame = fmt::format("M{} {}V{}H{}", plot.left, plot.top, plot.bottom, plot.right);
  std::string y_labels;
  for (const AxisTick& tick : plot.y.ticks()) {
    const double y = plot.down(tick.value);
    grid += segment(plot.left, y, plot.right, y);
    y_labels += text_at(plot.left - 5, y + 4, tick.label);
  }

  // Long labels go on every second or third tick.
  const auto ticks = std::ssize(plot.x.ticks());
  const auto gap = std::lround(std::ceil(
      (widest_label(plot.x) + 6) * std::max<double>(1, ticks - 1) / (plot.right - plot.left)));
  std::string x_labels;
  for (auto i = 0; i < ticks; ++i) {
    const AxisTick& tick = plot.x.ticks()[i];
    const double x = plot.across(tick.value);
    frame += segment(x, plot.bottom, x, plot.bottom + 4);
    if (i % gap == 0) x_labels += text_at(x, plot.bottom + 16, tick.label);
  }

  const double middle = (plot.left + plot.right) / 2;
  const double level = (plot.top + plot.bottom) / 2;
  return fmt::format(
      R"(<path d="{}" stroke="#e6e8eb"/><path d="{}" fill="none" stroke="#888"/>)"
      R"(<g font-size="{}" fill="#555"><g text-anchor="end">{}</g><g text-anchor="middle">{}</g>)"
      R"(</g><g text-anchor="middle">{}{}</g>)",
      grid, frame, tick_size, y_labels, x_labels,
      text_at(middle, plot.bottom + 33,
              shortened(panel.x.label, 2 * (panel_width - margin - middle) / font_size)),
      text_at(-level, margin + 10, shortened(panel.y.label, 2 * (level - margin) / font_size),
              R"svg(transform="rotate(-90)")svg"));
}

std::string dotted(const std::string& commands) {
  return fmt::format(R"(<path d="{}" stroke="#777" stroke-dasharray="2 3"/>)", commands);
}

std::string draw_references(const Panel& panel, const Plot& plot) {
  std::string svg;
  const double low = std::max(plot.x.range().lowest, plot.y.range().lowest);
  const double high = std::min(plot.x.range().highest, plot.y.range().highest);
  if (panel.diagonal && low < high) {
    svg += dotted(segment(plot.across(low), plot.down(low), plot.across(high), plot.down(high)));
  }
  if (panel.horizontal && is_drawable(panel.horizontal->at)) {
    const double y = plot.down(panel.horizontal->at);
    svg += dotted(segment(plot.left, y, plot.right, y));
    svg += text_at(plot.left + 5, y + (y > plot.top + 14 ? -4 : 12), panel.horizontal->label,
                   R"(font-size="10" fill="#555")");
  }
  return svg;
}

/// The label goes on the side that has more room.
std::string draw_vertical(const ReferenceLine& rule, const Plot& plot) {
  if (!is_drawable(rule.at)) return "";
  const double x = plot.across(rule.at);
  const bool leftwards = plot.x.share(rule.at) > 0.5;
  return fmt::format(R"(<path d="{}" stroke="#222" stroke-width="2"/>)",
                     segment(x, plot.top, x, plot.bottom)) +
         text_at(x + (leftwards ? -5 : 5), plot.top + 12, rule.label,
                 leftwards ? R"(text-anchor="end")" : "");
}

}  // namespace

Range y_range(const Panel& panel) {
  Range range;
  for (const Series& series : panel.series) {
    if (series.mark == Mark::bars) range.include(0);
    for (const Datum& datum : series.data) {
      for (const double value : {datum.y, datum.low, datum.high}) range.include(value);
    }
  }
  if (panel.horizontal) range.include(panel.horizontal->at);
  return range;
}

std::string draw_panel(const Panel& panel) {
  const Plot plot = lay_out(panel);
  std::string svg = draw_heading(panel, plot) + draw_axes(panel, plot);
  svg += draw_references(panel, plot);
  for (std::size_t i = 0; i < panel.series.size(); ++i) {
    svg += draw_series(panel.series[i], plot,
                       panel.series.size() > 1 ? std::optional(i) : std::nullopt);
  }
  if (panel.vertical) svg += draw_vertical(*panel.vertical, plot);
  return svg;
}

}  // namespace dubito
