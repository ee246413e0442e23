#pragma once

#include <cstddef>
#include <string_view>

namespace dubito {

enum class Marker { circle, square, triangle, diamond, wedge, cross, plus };

/// How a series looks.
struct Pen {
  std::string_view colour = "#222";
  Marker marker = Marker::circle;
  bool broken = false;  ///< Dashed lines and hollow markers.
};

/// The first 14 all differ in print without colour too.
Pen nth_pen(std::size_t index);

/// For bars behind the data.
inline constexpr Pen pale_pen{.colour = "#c4c9cf"};

/// For points that went wrong.
inline constexpr Pen miss_pen{.colour = "#000", .marker = Marker::cross};

}  // namespace dubito
