#pragma once

#include <array>
#include <span>
#include <string_view>

#include "graph/node.h"
#include "kernels/geometry.h"

namespace dubito {

/// The window of a convolution or pool over `image`, checked. `sliding` begins with the strides
/// down and across, then the paddings.
kernels::Window checked_window(std::string_view who, const Type& image, std::array<Index, 2> kernel,
                               std::span<const Index> sliding);

/// `x` with so many zeros before and after the entries of an axis.
Value padded(const Value& x, Index before, Index after, Index axis);

/// The window of a conv2d node.
kernels::Window conv_window(const Node& node);

}  // namespace dubito
