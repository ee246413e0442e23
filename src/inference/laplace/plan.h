#pragma once

#include <string>
#include <vector>

#include "inference/laplace/curvature.h"

/// Which unknowns get which kind of curvature.
namespace dubito {

struct Curvature {
  std::string kind;  ///< As asked, or what "auto" came to.
  std::vector<CurvatureBlock> blocks;
};

/// Throws InputError if the curvature cannot be had, which is known before any fitting.
void require_feasible(const LeastSquares& problem, Index rows, const std::string& kind,
                      bool last_only);

/// The same if it would not fit in memory beside `draws` draws.
void require_room(const LeastSquares& problem, const Request& request, const std::string& kind,
                  bool last_only, Index draws);

/// That, for `elements` unknowns whose curvature takes `curvature_bytes`.
void require_room(Index elements, double curvature_bytes, const Request& request, Index draws);

Curvature curvature_at(const Mode& mode, const std::string& kind, bool last_only);

}  // namespace dubito
