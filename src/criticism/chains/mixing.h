#pragma once

#include <span>
#include <vector>

#include "dubito/tensor.h"

namespace dubito {

struct Mixing {
  double r_hat = 0;  ///< 1 if the chains and their halves agree; infinite if none ever moves.
  double ess = 0;    ///< The number of independent draws that would place the centre as well.
};

/// Rank-normalised split R-hat, the larger of its bulk and folded forms, and bulk effective sample
/// size (Vehtari, Gelman, Simpson, Carpenter and Bürkner 2021).
class MixingMeter {
 public:
  static constexpr Index fewest_draws = 8;

  /// `draws` in each chain, and at least fewest_draws. An odd number loses the middle one.
  MixingMeter(Index chains, Index draws);

  /// Of one quantity's draws, chain after chain. Both are NaN if a draw is not finite.
  Mixing measure(std::span<const double> draws);

 private:
  std::vector<double> normal_scores(std::span<const double> values);

  Index draws_;
  Index halves_;
  std::vector<double> scores_;  ///< By twice the rank, since ties share one. NaN until needed.
};

}  // namespace dubito
