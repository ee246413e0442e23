#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/node.h"

/// Variables and constants. The latter are made by Value's constructors.
namespace dubito {

/// A value supplied by name when the graph runs: a column of data, or a parameter.
Value variable(const std::string& name, const Type& type);
bool is_variable(const Node& node);

/// A large constant that holds elements of that type, and so can be read where it lies.
bool is_read_in_place(const Node& node, ElementType type);

/// The number, if `value` is a constant with one element.
std::optional<double> constant_number(const Value& value);

std::vector<const Op*> leaf_ops();

}  // namespace dubito
