#pragma once

#include <optional>
#include <string>

#include "report/drawing/chart.h"

namespace dubito {

/// The rectangle between a panel's axes, in pixels, and the values that it spans.
struct Plot {
  Scale x;
  Scale y;
  double left = 0;
  double right = 0;
  double top = 0;
  double bottom = 0;

  double across(double value) const { return left + x.share(value) * (right - left); }
  double down(double value) const { return bottom - y.share(value) * (bottom - top); }
};

/// To a tenth of a pixel, which keeps files small.
std::string pixels(double position);

/// `turn` counts the panel's series, so that the markers of lines that coincide do not.
/// Without it, a line has no markers.
std::string draw_series(const Series& series, const Plot& plot, std::optional<std::size_t> turn);

inline constexpr double swatch_width = 28;
inline constexpr double swatch_height = 14;

/// A sample of the entry's mark, from the origin.
std::string draw_swatch(const LegendEntry& entry);

}  // namespace dubito
