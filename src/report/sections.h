#pragma once

#include <string>
#include <vector>

#include "report/drawing/chart.h"
#include "report/grid.h"
#include "report/report.h"

namespace dubito {

/// A part of the page beneath the verdict.
struct Section {
  std::string title;
  std::string guide;  ///< How to read it.
  Chart chart{};
  std::vector<Grid> tables{};
  std::string images_html{};
};

/// In the page's order. One for which there is no data has nothing but its title and guide.
std::vector<Section> sections(const Report& report);

}  // namespace dubito
