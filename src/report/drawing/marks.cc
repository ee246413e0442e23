#include "report/drawing/marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "report/markup.h"

namespace dubito {
namespace {

bool has_position(const Datum& datum) { return is_drawable(datum.x) && is_drawable(datum.y); }

/// An infinite end is fine: it reaches the plot's edge.
bool has_spread(const Datum& datum) { return datum.low < datum.high; }

std::string point(const Plot& plot, double x, double y) {
  return pixels(plot.across(x)) + ' ' + pixels(plot.down(y));
}

/// Path commands from the marker's centre.
std::string_view outline(Marker marker) {
  constexpr std::array<std::string_view, 7> outlines{
      "m-2.4 0a2.4 2.4 0 1 0 4.8 0a2.4 2.4 0 1 0-4.8 0",
      "m-2.2-2.2h4.4v4.4h-4.4z",
      "m0-3l2.8 5h-5.6z",
      "m0-3l3 3-3 3-3-3z",
      "m0 3l2.8-5h-5.6z",
      "m-2.8-2.8l5.6 5.6m0-5.6l-5.6 5.6",
      "m-3.6 0h7.2m-3.6-3.6v7.2"};
  return outlines.at(static_cast<std::size_t>(marker));
}

std::string marker_at(const std::string& centre, const Pen& pen) {
  return fmt::format("M{}{}", centre, outline(pen.marker));
}

std::string path(const std::string& commands, std::string_view attributes) {
  return commands.empty() ? "" : fmt::format(R"(<path d="{}" {}/>)", commands, attributes);
}

std::string markers(const std::string& commands, const Pen& pen) {
  return path(commands, fmt::format(R"(fill="{}" stroke="{}" stroke-width="1.2")",
                                    pen.broken ? "#fff" : pen.colour, pen.colour));
}

std::string stroke(const std::string& commands, const Pen& pen) {
  return path(commands,
              fmt::format(R"(fill="none" stroke="{}" stroke-width="1.6" stroke-linejoin="round"{})",
                          pen.colour, pen.broken ? R"( stroke-dasharray="5 3")" : ""));
}

std::string wash(const std::string& commands, const Pen& pen, double opacity) {
  return path(commands, fmt::format(R"(fill="{}" fill-opacity="{}")", pen.colour, opacity));
}

std::string intervals(const std::string& commands, const Pen& pen, double opacity) {
  return path(commands, fmt::format(R"(stroke="{}" stroke-opacity="{}")", pen.colour, opacity));
}

constexpr double bar_opacity = 0.6;

/// The stretches between data that have no position.
std::vector<std::span<const Datum>> unbroken_runs(std::span<const Datum> data) {
  std::vector<std::span<const Datum>> runs;
  for (auto end = data.begin(); end != data.end();) {
    const auto start = std::find_if(end, data.end(), has_position);
    end = std::find_if_not(start, data.end(), has_position);
    if (start != end) runs.emplace_back(start, end);
  }
  return runs;
}

std::string band(std::span<const Datum> run, const Plot& plot) {
  if (std::ranges::none_of(run, has_spread)) return "";
  std::string upper;
  std::string lower;
  for (const Datum& datum : run) {
    upper += ' ' + point(plot, datum.x, has_spread(datum) ? datum.high : datum.y);
    lower.insert(0, ' ' + point(plot, datum.x, has_spread(datum) ? datum.low : datum.y));
  }
  return 'M' + upper.substr(1) + lower + 'z';
}

std::string draw_line(const Series& series, const Plot& plot, std::optional<std::size_t> turn) {
  constexpr std::size_t markers_on_a_line = 4;
  const std::size_t gap = std::max<std::size_t>(1, series.data.size() / markers_on_a_line);
  std::string bands;
  std::string line;
  std::string marked;
  for (const std::span<const Datum> run : unbroken_runs(series.data)) {
    bands += band(run, plot);
    const std::size_t run_gap = std::min(gap, run.size());
    for (std::size_t i = 0; i < run.size(); ++i) {
      const std::string centre = point(plot, run[i].x, run[i].y);
      line += (i == 0 ? 'M' : ' ') + centre;
      const bool is_due = turn && i % run_gap == (run_gap / 2 + *turn) % run_gap;
      if (is_due || run.size() == 1) marked += marker_at(centre, series.pen);
    }
  }
  return wash(bands, series.pen, 0.15) + stroke(line, series.pen) + markers(marked, series.pen);
}

std::string draw_points(const Series& series, const Plot& plot) {
  const bool crowded = series.data.size() > 40 && series.pen.marker != miss_pen.marker;
  std::string bars;
  std::string marked;
  for (const Datum& datum : series.data) {
    if (!has_position(datum)) continue;
    if (has_spread(datum)) {
      bars += fmt::format("M{}V{}", point(plot, datum.x, datum.low), pixels(plot.down(datum.high)));
    }
    if (datum.y < plot.y.range().lowest || datum.y > plot.y.range().highest) continue;
    const std::string centre = point(plot, datum.x, datum.y);
    // A stroke of no length with round caps is a dot in a few bytes.
    marked += crowded ? fmt::format("M{}h0", centre) : marker_at(centre, series.pen);
  }
  if (!crowded) return intervals(bars, series.pen, 0.7) + markers(marked, series.pen);
  return intervals(bars, series.pen, 0.3) +
         path(marked, fmt::format(R"(stroke="{}" stroke-width="3.4" stroke-linecap="round")",
                                  series.pen.colour));
}

std::string draw_bars(const Series& series, const Plot& plot) {
  constexpr double label_size = 9;
  std::string bars;
  std::string labels;
  for (const Datum& datum : series.data) {
    if (!has_position(datum) || datum.y == 0) continue;
    const double left = plot.across(datum.x - series.bin_width / 2);
    const double right = plot.across(datum.x + series.bin_width / 2);
    const double inset = right - left > 6 ? 0.5 : 0;
    bars += fmt::format("M{0} {2}V{3}H{1}V{2}z", pixels(left + inset), pixels(right - inset),
                        pixels(plot.down(0)), pixels(plot.down(datum.y)));
    if (datum.label.empty() || right - left < label_size) continue;
    const double top = plot.down(datum.y);
    const bool fits_inside = plot.bottom - top > text_width(datum.label) * label_size + 6;
    labels += fmt::format(R"(<text x="{}" y="{}">{}</text>)",
                          pixels(3 - (fits_inside ? plot.bottom : top)),
                          pixels((left + right) / 2 + label_size / 3), escaped(datum.label));
  }
  if (!labels.empty()) {
    labels = fmt::format(R"svg(<g transform="rotate(-90)" font-size="{}" fill="#555">{}</g>)svg",
                         label_size, labels);
  }
  return wash(bars, series.pen, bar_opacity) + labels;
}

}  // namespace

std::string pixels(double position) { return fmt::format("{}", std::round(position * 10) / 10); }

std::string draw_series(const Series& series, const Plot& plot, std::optional<std::size_t> turn) {
  if (series.mark == Mark::line) return draw_line(series, plot, turn);
  return series.mark == Mark::points ? draw_points(series, plot) : draw_bars(series, plot);
}

std::string draw_swatch(const LegendEntry& entry) {
  if (entry.mark == Mark::bars) return wash("M15 1h12v12h-12z", entry.pen, bar_opacity);
  if (entry.mark == Mark::line) {
    return stroke("M1 7h26", entry.pen) + markers(marker_at("14 7", entry.pen), entry.pen);
  }
  return intervals("M22 0v14", entry.pen, 0.7) + markers(marker_at("22 7", entry.pen), entry.pen);
}

}  // namespace dubito
