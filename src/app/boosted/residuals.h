#pragma once

#include <span>
#include <vector>

#include "app/networks/pilot.h"

namespace dubito {

/// What a pilot of the plain network left unexplained. Splines and trees would only add noise to a
/// smooth target, so each must first show by a score test that it has something to add.
class Residuals {
 public:
  /// Of the first `outputs` targets, or of the last `outputs` classes.
  Residuals(const Pilot& pilot, Index outputs);

  /// Whether their mean differs among the intervals between the knots of that feature.
  [[nodiscard]] bool vary_along(Index feature, std::span<const double> knots) const;

  /// Whether they go with `scores` [training rows, outputs], beyond what the pilot predicts.
  [[nodiscard]] bool go_with(const Tensor& scores) const;

 private:
  struct Residual {
    double value = 0;
    double variance = 1;
    double prediction = 0;
  };

  void add_classes();
  void add_target(Index target);

  const Pilot& pilot_;
  std::vector<std::vector<Residual>> outputs_;
};

}  // namespace dubito
