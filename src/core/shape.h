#pragma once

#include <span>
#include <string>

#include "dubito/tensor.h"

namespace dubito {

/// The product of the lengths. Throws if one is negative or the product is beyond any memory.
Index element_count(std::span<const Index> shape);

/// As "[28, 28, 1]".
std::string to_string(const Shape& shape);

/// `shape` behind the leading axes.
Shape concatenated(Shape leading, std::span<const Index> shape);

/// `shape` without its first axis, which it must have.
Shape without_first_axis(const Shape& shape);

Index byte_size(ElementType type);

constexpr Index divide_up(Index count, Index unit) { return (count + unit - 1) / unit; }
constexpr Index round_up(Index count, Index unit) { return divide_up(count, unit) * unit; }

}  // namespace dubito
