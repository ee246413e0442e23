#pragma once

#include <optional>
#include <span>

#include "predictive/likelihoods/draw_set.h"

namespace dubito {

/// What a target's training values show of it, whatever the inputs are.
struct TargetShape {
  TargetSupport support{};

  /// The range of the values, less one or two that stand ten times further out than all the rest.
  double least = 0;
  double greatest = 0;
  /// Less than `greatest` if a rare group of values stands that far above the others.
  double top_of_bulk = 0;

  /// The share of the rows that the commonest value fills, if it has at least five.
  double commonest_share = 0;
  /// The commonest that lies inside the support and on no grid, as 0 may among gains and losses.
  std::optional<double> spike{};
};

TargetShape shape_of_target(std::span<const double> values);

double skewness_of(std::span<const double> values);
double excess_kurtosis_of(std::span<const double> values);

}  // namespace dubito
