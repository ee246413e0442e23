#pragma once

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// SWA-Gaussian (Maddox, Garipov, Izmailov, Vetrov and Wilson 2019). After warm-up it records an
/// optimiser's iterates: their mean m, their variance v, and K of them, evenly spaced. Each of the
/// last steps then moves the position to a draw:
///   m + sqrt(v / 2) z + sum over k of (theta_k - m) z_k / sqrt(2 K).
struct Swag {
  Algorithm optimiser;  ///< Its step must not decay.
  Index warmup = 0;
  Index first_draw = 0;  ///< At least `rank` steps later.
  Index rank = 0;        ///< K

  /// It may have to draw after any step. It then records from the first, and weighs iterate t by
  /// about t^6, which centres on the last quarter so far. The K snapshots span that quarter. After
  /// warm-up the position is m between steps, so that m is what is judged.
  bool stops_early = false;

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const {
    return size.vectors(7 + static_cast<double>(rank));
  }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
