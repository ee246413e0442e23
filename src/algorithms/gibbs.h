#pragma once

#include <vector>

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Gibbs sampling (Geman and Geman 1984) of whole numbers, by trying each value of each element.
/// With no sites it only reports the density, for a position that something else redraws.
struct Gibbs {
  /// A stretch of the position, after those of the sites before it.
  struct Site {
    Index elements = 0;  ///< In all, or in one row.
    Index values = 0;    ///< Each element is from 0 to values - 1.

    /// If not 0, the site has a line of elements for each of this many rows, on which only that
    /// row's term depends. One pass over the data then tries a value for every row.
    Index rows = 0;
  };

  std::vector<Site> sites{};

  static MemoryNeed memory_need(PositionSize size) { return size.vectors(1); }

  template <class T>
  void init(State<T>& /*state*/, const Target<T>& /*target*/) const {}

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
