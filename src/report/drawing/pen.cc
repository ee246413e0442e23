#include "report/drawing/pen.h"

#include <array>

namespace dubito {

Pen nth_pen(std::size_t index) {
  // Okabe and Ito's palette for colour-blind readers, less the yellow that vanishes on white.
  constexpr std::array<std::string_view, 7> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                    "#e69f00", "#56b4e9", "#333333"};
  const std::size_t round = index / colours.size();
  return {.colour = colours.at(index % colours.size()),
          .marker = static_cast<Marker>((index + round) % colours.size()),
          .broken = round % 2 == 1};
}

}  // namespace dubito
