#pragma once

#include <vector>

#include "algorithms/algorithm.h"

namespace dubito::algorithms {

/// Importance-sampled gradient ascent on a mean field's ELBO (Sakaya and Klami 2017). A step draws
/// z once, and takes one gradient g of the model there. Then the optimiser moves several times. For
/// each move, an element's draw is reweighted by q now(z) / q then(z), and g serves again.
///
/// The position holds each site's means and then its log scales. The target is to be the model's
/// log density at the means, plus the guide's entropy.
struct GradientReuse {
  Algorithm optimiser;
  Index moves = 1;           ///< The optimiser's steps in each of ours.
  std::vector<Index> sizes;  ///< Of the sites.

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const;

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
