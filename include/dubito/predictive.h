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
struct Predictive {
  std::string family;
  std::map<std::string, Tensor> parameters;
};

}  // namespace dubito
