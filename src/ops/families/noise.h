#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/node.h"

/// Random nodes. Each reads the stream `name` of the key that the graph runs with, so nodes with
/// one name and type are equal. Global noise is shared by all rows, as a prediction's must be;
/// per-row noise differs between them, which suits fitting.
namespace dubito {

Value normal_noise(const std::string& name, const Type& type);

/// Strictly between 0 and 1.
Value uniform_noise(const std::string& name, const Type& type);

/// 0 with probability `rate`, and else 1 / (1 - rate), so that its mean is 1.
Value dropout_mask(const std::string& name, const Type& type, double rate);

// Quantile functions, which turn uniform noise into draws. Each broadcasts its arguments.

/// The logarithm of a quantile of Gamma(concentration, 1), which itself may underflow. Its
/// derivative by the concentration is the implicit reparameterisation of Figurnov et al. (2018).
Value log_gamma_quantile(const Value& concentration, const Value& probability);

Value poisson_quantile(const Value& rate, const Value& probability);
Value binomial_quantile(const Value& trials, const Value& log_odds, const Value& probability);

/// The graph with each random node replaced by its mean.
std::vector<Value> without_noise(std::span<const Value> roots);

bool has_noise(std::span<const Value> roots);

}  // namespace dubito
