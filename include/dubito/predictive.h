#pragma once

#include <map>
#include <string>

#include "dubito/tensor.h"

namespace dubito {

/// The likelihood's parameters for each row under each posterior draw. The posterior predictive
/// of a row is the equal mixture of its draws.
///
///   family         parameters
///   "categorical"  "logits" [rows, draws, classes]
///   "normal"       "location", "scale" [rows, draws]
///   "student-t"    "degrees_of_freedom", "location", "scale" [rows, draws]
///
/// A regression of several targets has the shape [rows, draws, targets] instead.
struct Predictive {
  std::string family;
  std::map<std::string, Tensor> parameters;
};

/// The marginal of one of a regression's targets, counting from 0. Its shape is [rows, draws].
Predictive select_target(const Predictive& predictive, Index target);

}  // namespace dubito
