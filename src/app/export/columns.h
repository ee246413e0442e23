#pragma once

#include "app/export/wires.h"
#include "posterior/contents.h"
#include "predictive/likelihoods/likelihood.h"

/// predict's columns, from the draws of a posterior's outcome. All of it is in double.
namespace dubito::exported {

struct WrittenColumn {
  std::string name;
  Wire wire;
  Shape shape{};  ///< Behind the rows.
};

using WrittenColumns = std::vector<WrittenColumn>;

/// Of `logits` [draws, rows, classes]. A posterior with a novelty has `log_temperature` [rows].
WrittenColumns write_class_columns(const PosteriorContents& posterior, Index draws,
                                   std::span<const std::string> classes, const Wire& logits,
                                   const std::optional<Wire>& log_temperature, double level);

/// One target of a regression, in its own units.
struct TargetDraws {
  const LikelihoodSpec* likelihood = nullptr;
  std::map<std::string, Wire> parameters{};  ///< Those of the graph, as [draws, rows].
  std::map<std::string, double> constants{};
  std::vector<double> freedoms{};  ///< Of Student's t, in each draw.
  double stretch = 1;
  std::optional<double> conformal_distance{};
};

/// It leaves out "lower" and "upper" where they would need the incomplete gamma or beta function.
WrittenColumns write_regression_columns(const TargetDraws& target, double level);

/// What a DrawSet knows, for every row.
struct WrittenDraws {
  Wire means;      ///< [draws, rows]
  Wire variances;  ///< Likewise.
  Wire lowest = -unbounded;
  Wire highest = unbounded;
  std::function<Wire(Side side, double tail)> quantile{};
  bool is_whole = false;
};

/// As WarpedDraws, of the likelihood "mixture".
WrittenDraws write_warped_draws(const TargetDraws& target);

}  // namespace dubito::exported
