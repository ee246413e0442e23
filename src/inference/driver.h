#pragma once

#include <map>
#include <string>
#include <vector>

#include "inference/recipe.h"
#include "model/log_joint.h"

namespace dubito {

struct Draws {
  std::map<std::string, Tensor> table;  ///< [chains * kept steps, shape...] for each parameter.
  double rate = 0;                      ///< The one that was used.
  std::vector<Readings> readings;       ///< Of each chain.
};

/// The one loop behind every method. It runs the chains, reports progress and keeps the draws.
template <class T>
Draws drive(const LogJoint& joint, const Data& data, const Recipe& recipe,
            const FitOptions& options);

}  // namespace dubito
