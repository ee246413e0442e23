#pragma once

#include <span>
#include <vector>

#include "criticism/assessment.h"

/// Expected calibration error (Naeini, Cooper and Hauskrecht 2015), and how far to trust it.
namespace dubito {

struct TopPrediction {
  double confidence = 0;  ///< From 0 to 1.
  bool right = false;
  double weight = 1;
};

inline constexpr Index most_bins = 10'000;

/// Throws InputError unless there can be that many bins.
void require_bins(Index bins);

// Each of these needs at least one guess.

/// Bin b holds the confidences in (b / bins, (b + 1) / bins].
std::vector<ReliabilityBin> equal_width_bins(std::span<const TopPrediction> predictions,
                                             Index bins);

/// Bins of about as much weight each. Equal confidences share one, so order does not matter.
std::vector<ReliabilityBin> equal_mass_bins(std::span<const TopPrediction> predictions, Index bins);

/// The weighted mean of |accuracy - mean confidence|.
double calibration_error(std::span<const ReliabilityBin> bins);

/// How the equal-width error varies by chance.
struct ErrorSpread {
  double low = 0;  ///< The 95% bootstrap interval.
  double high = 0;
  double floor = 0;       ///< Its mean if each guess were right with just its confidence.
  double floor_high = 0;  ///< The 95th percentile of that.
};

ErrorSpread calibration_error_spread(std::span<const TopPrediction> predictions, Index bins);

}  // namespace dubito
