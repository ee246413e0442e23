#pragma once

#include <vector>

#include "dubito/tensor.h"

namespace dubito {

/// Points that fill the unit cube more evenly than random ones: Halton's sequence, with each digit
/// permuted (Owen 2017, "A randomized Halton algorithm in R"). The permutations are fixed.
class Halton {
 public:
  explicit Halton(Index points) : points_(points) {}

  /// One more coordinate of every point, strictly between 0 and 1.
  std::vector<double> next_coordinate();

 private:
  Index points_;
  Index base_ = 1;
};

}  // namespace dubito
