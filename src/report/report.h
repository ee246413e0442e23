#pragma once

#include <string>
#include <utility>
#include <vector>

#include "criticism/trial.h"

namespace dubito {

/// A method with a trial for each repeat and split, or a lone model with one.
struct MethodTrials {
  std::string name;
  std::vector<Trial> trials{};
};

/// What a page shows. Every string in it may be a user's text.
struct Report {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts{};  ///< As {"Data", "houses.csv"}.
  std::vector<std::string> classes{};                        ///< Empty for a regression.
  std::vector<std::string> targets{};
  double level = 0.9;  ///< Of intervals and conformal sets.
  std::vector<MethodTrials> contenders{};
};

/// A chart that stands alone as a file.
struct Figure {
  std::string name;  ///< Of letters, digits and hyphens, as "shift-noise".
  std::string svg;
};

/// Each chart of the page for which the report has data.
std::vector<Figure> figures(const Report& report);

/// One page that needs no other file, no script and no network.
std::string html_page(const Report& report);

/// The page's opening: a few plain sentences on whether to believe the uncertainty.
std::vector<std::string> verdict(const Report& report);

}  // namespace dubito
