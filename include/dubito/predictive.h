#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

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
/// If `dubito fit` gave a row many classes, each label, token or pixel counts as a row here.
/// docs/likelihoods.md and docs/distributions.md list the parameters of the other families.
struct Predictive {
  std::string family;
  std::map<std::string, Tensor> parameters;

  /// For each row, the share of training rows that are less unusual. It is empty unless the command
  /// line or a Python estimator fitted the model.
  std::vector<double> novelty{};

  /// Of the normal scores of several targets' noise, as [targets, targets]. It is empty if they are
  /// independent within a draw.
  std::vector<double> correlation{};
};

/// The marginal of one of a regression's targets, counting from 0. Its shape is [rows, draws].
/// Throws InputError for a family over vectors, whose marginals are of no family of their own.
Predictive select_target(const Predictive& predictive, Index target);

/// One simulated observation for each draw and row, in float64, as [draws, rows, shape...].
Tensor replicate(const Predictive& predictive, std::uint64_t seed = 0);

}  // namespace dubito
