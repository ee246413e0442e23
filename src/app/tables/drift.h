#pragma once

#include <optional>
#include <span>

namespace dubito {

/// How a level goes on past the end of its record. At a distance d, in lengths of that record, it
/// has moved by slope d, with the variance wander d + slope_variance d^2.
struct Drift {
  double slope = 0;
  double wander = 0;
  double slope_variance = 0;
};

/// From noisy readings of the level, at times from 0 to 1. Nothing if the times are too few.
std::optional<Drift> estimate_drift(std::span<const double> times, std::span<const double> levels);

}  // namespace dubito
