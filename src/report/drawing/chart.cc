#include "report/drawing/chart.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/drawing/marks.h"
#include "report/drawing/panel.h"
#include "report/markup.h"

namespace dubito {
namespace {

constexpr double chart_margin = 8;
constexpr double legend_row = 20;
constexpr double longest_legend_label = 22;

std::string svg_attributes(double width, double height, std::string_view label) {
  return fmt::format(
      R"(width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}" )"
      R"(font-family="Helvetica,Arial,sans-serif" font-size="{3}" fill="#222")",
      width, height, escaped(label), font_size);
}

std::string moved(double x, double y, const std::string& svg) {
  return fmt::format("<g transform=\"translate({} {})\">{}</g>\n", pixels(x), pixels(y), svg);
}

struct DrawnLegend {
  std::string svg;
  double height = 0;
};

/// The entries wrap like words.
DrawnLegend draw_legend(const std::vector<LegendEntry>& entries, double width) {
  DrawnLegend legend;
  double x = width;
  for (const LegendEntry& entry : entries) {
    const std::string label = shortened(entry.label, longest_legend_label);
    const double length = swatch_width + 4 + text_width(label) * font_size;
    if (x + length > width - chart_margin) {
      x = 2 * chart_margin;
      legend.height += legend_row;
    }
    legend.svg += moved(x, chart_margin + legend.height - swatch_height,
                        fmt::format(R"({}<text x="{}" y="11">{}</text>)", draw_swatch(entry),
                                    swatch_width + 4, escaped(label)));
    x += length + 16;
  }
  return legend;
}

std::size_t columns_for(std::size_t panels) {
  return panels == 4 ? 2 : std::clamp<std::size_t>(panels, 1, 3);
}

}  // namespace

std::string standalone_svg(const Chart& chart) {
  const std::size_t columns = columns_for(chart.panels.size());
  const std::size_t rows = (chart.panels.size() + columns - 1) / columns;
  const double width = columns * panel_width + 2 * chart_margin;
  const DrawnLegend legend = draw_legend(chart.legend, width);
  const double top = legend.height + (chart.legend.empty() ? 1 : 2) * chart_margin;

  std::string svg = fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" {}>\n{}"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{}",
      svg_attributes(width, top + rows * panel_height + chart_margin, chart.title),
      text_element("title", chart.title), legend.svg);
  for (std::size_t i = 0; i < chart.panels.size(); ++i) {
    const std::size_t row = i / columns;
    svg += moved(chart_margin + i % columns * panel_width, top + row * panel_height,
                 draw_panel(chart.panels[i]));
  }
  return svg + "</svg>\n";
}

std::string chart_html(const Chart& chart) {
  std::string html = fmt::format("<figure id=\"{}\">\n", escaped(chart.name));
  if (!chart.legend.empty()) {
    html += "<ul class=\"legend\">\n";
    for (const LegendEntry& entry : chart.legend) {
      html += fmt::format("<li>{}{}</li>\n", swatch_html(entry),
                          escaped(shortened(entry.label, longest_legend_label)));
    }
    html += "</ul>\n";
  }
  html += fmt::format("<div class=\"panels{}\">\n", chart.panels.size() <= 2 ? " few" : "");
  for (const Panel& panel : chart.panels) {
    const std::string label =
        fmt::format("{}: {} against {}", panel.title, panel.y.label, panel.x.label);
    html += fmt::format("<svg {}>{}</svg>\n", svg_attributes(panel_width, panel_height, label),
                        draw_panel(panel));
  }
  return html + "</div>\n</figure>\n";
}

std::string swatch_html(const LegendEntry& entry) {
  return fmt::format(R"(<svg class="swatch" width="{}" height="{}" aria-hidden="true">{}</svg>)",
                     swatch_width, swatch_height, draw_swatch(entry));
}

}  // namespace dubito
