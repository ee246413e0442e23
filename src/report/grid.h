#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/drawing/pen.h"

namespace dubito {

struct GridCell {
  std::string text{};
  std::string spread{};  ///< Written after a ± sign.
  std::string aside{};   ///< In small type beneath.
  bool best = false;
};

struct GridRow {
  GridCell heading{};
  std::optional<Pen> pen{};  ///< Shown before the heading.
  std::vector<GridCell> cells{};
};

/// A table of the page. Any string may be a user's text.
struct Grid {
  std::string caption{};
  std::vector<std::string> header{};  ///< The first is above the rows' headings.
  std::vector<GridRow> rows{};
};

/// Without its empty rows and columns, and nothing if all are.
std::string grid_html(const Grid& grid);

}  // namespace dubito
