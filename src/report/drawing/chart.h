#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "report/drawing/pen.h"
#include "report/drawing/scale.h"

/// Charts as plain data, and their drawing as SVG. Any string may be a user's text.
namespace dubito {

/// One that cannot be drawn, such as NaN, is left out and breaks a line.
struct Datum {
  double x = 0;
  double y = 0;
  double low = std::numeric_limits<double>::quiet_NaN();  ///< With `high`, the spread of y.
  double high = std::numeric_limits<double>::quiet_NaN();
  std::string label{};  ///< Written within a bar, or above a short one.
};

enum class Mark {
  line,    ///< With a few markers, and the spreads as a band.
  points,  ///< With the spreads as interval bars.
  bars,    ///< A histogram: x is each bin's middle.
};

struct Series {
  Mark mark = Mark::line;
  Pen pen{};
  std::vector<Datum> data{};
  double bin_width = 0;  ///< Of bars.
};

/// A reference line across a panel.
struct ReferenceLine {
  double at = 0;
  std::string label{};
};

struct Panel {
  std::string title{};
  std::string note{};  ///< A figure or two, beside the title.
  Axis x{};
  Axis y{};
  std::vector<Series> series{};  ///< From the back to the front.
  bool diagonal = false;         ///< Draw y = x.
  std::optional<ReferenceLine> horizontal{};
  std::optional<ReferenceLine> vertical{};
};

struct LegendEntry {
  std::string label;
  Mark mark = Mark::line;
  Pen pen{};
};

struct Chart {
  std::string name;   ///< Of its file.
  std::string title;  ///< For those who cannot see it.
  std::vector<Panel> panels{};
  std::vector<LegendEntry> legend{};
};

/// The values of y and their spreads.
Range y_range(const Panel& panel);

/// One file, with the legend above a grid of the panels.
std::string standalone_svg(const Chart& chart);

/// The legend and an inline SVG for each panel, which a page is free to reflow.
std::string chart_html(const Chart& chart);

/// A sample of the entry's mark as inline SVG, without its label.
std::string swatch_html(const LegendEntry& entry);

}  // namespace dubito
