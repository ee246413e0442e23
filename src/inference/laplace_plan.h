#pragma once

#include <string>
#include <vector>

#include "inference/laplace_curvature.h"

/// Which unknowns get which kind of curvature.
namespace dubito {

struct Curvature {
  std::string kind;  ///< As asked, or what "auto" came to.
  std::vector<CurvatureBlock> blocks;
};

/// Throws InputError if the curvature cannot be had, which is known before any fitting.
void require_feasible(const LeastSquares& problem, Index rows, const std::string& kind,
                      bool last_only);

Curvature curvature_at(const Mode& mode, const std::string& kind, bool last_only);

}  // namespace dubito
