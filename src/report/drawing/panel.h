#pragma once

#include <string>

#include "report/drawing/chart.h"

namespace dubito {

/// In pixels. A panel fits a phone at this size.
inline constexpr double panel_width = 320;
inline constexpr double panel_height = 260;
inline constexpr double font_size = 12;

/// The panel's elements, from the origin. They inherit their font.
std::string draw_panel(const Panel& panel);

}  // namespace dubito
