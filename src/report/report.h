#pragma once

#include <string>
#include <utility>
#include <vector>

#include "criticism/segments.h"
#include "criticism/trial.h"

namespace dubito {

/// A method with a trial for each repeat and split, or a lone model with one.
struct MethodTrials {
  std::string name;
  std::vector<Trial> trials{};
};

/// The mean prediction as one column changes.
struct ColumnEffect {
  struct Point {
    double mean = 0;
    double low = 0;  ///< With `high`, the band of the posterior's draws.
    double high = 0;
  };
  struct Curve {
    Index output = 0;  ///< A class or a target.
    std::vector<Point> points{};
  };

  std::string column;
  double relevance = 0;
  std::vector<double> values{};       ///< Of each point. Empty for levels.
  std::vector<std::string> labels{};  ///< Of each point. Among values, most are empty.
  std::vector<Curve> curves{};
};

/// What a page shows. Every string in it may be a user's text.
struct Report {
  std::string title;
  std::vector<std::pair<std::string, std::string>> facts{};  ///< As {"Data", "houses.csv"}.
  std::vector<std::string> classes{};                        ///< Empty for a regression.
  std::vector<std::string> targets{};
  double level = 0.9;  ///< Of intervals and conformal sets.
  std::vector<MethodTrials> contenders{};

  // Of one model of a table.
  std::vector<ColumnEffect> effects{};
  Segments segments{};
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
