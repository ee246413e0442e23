#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/node.h"

namespace dubito {

/// `x` itself, marked as a place where a network was trained with dropout. The dropout guide puts a
/// mask there. No file holds such a point.
Value dropout_point(const Value& x, const std::string& name, double rate);

/// The rate, if `node` is such a point. Its label is the name.
std::optional<double> dropout_rate(const Node& node);

std::vector<Value> without_dropout_points(std::span<const Value> roots);

}  // namespace dubito
