#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/node.h"

/// The nodes with no inputs. Constants are made by Value's constructors.
namespace dubito {

/// A value supplied by name when the graph runs: a column of data, or a parameter.
Value variable(const std::string& name, const Type& type);
bool is_variable(const Node& node);

/// Global standard normal noise, from the stream `name` of the key that the graph runs with.
Value normal_noise(const std::string& name, const Shape& shape);

/// The number, if `value` is a constant with one element.
std::optional<double> constant_number(const Value& value);

std::vector<const Op*> leaf_ops();

}  // namespace dubito
