#pragma once

#include <functional>
#include <vector>

#include "dubito/tensor.h"

namespace dubito::algorithms {

/// A point of a function that has no noise.
struct Iterate {
  std::vector<double> position;
  double height = 0;
  std::vector<double> gradient;
  std::vector<double> variances;  ///< A guess at the diagonal of minus the inverse Hessian.
};

struct Ascent {
  Iterate end;
  double gain = 0;
  bool converged = false;
};

/// Climbs by L-BFGS (Nocedal 1980) with backtracking, for at most `iterations` steps.
Ascent lbfgs(const std::function<Iterate(std::vector<double>)>& evaluate, std::vector<double> start,
             Index iterations);

}  // namespace dubito::algorithms
