#pragma once

#include <vector>

#include "dubito/ops.h"
#include "graph/node.h"

namespace dubito {

/// As conv2d, but the channels and the filters each fall into so many groups in turn, and a filter
/// sees only its own group: the filters are [height, width, channels / groups, count].
Value grouped_conv2d(const Value& image, const Value& filters, Index groups,
                     const Sliding& sliding = {});

std::vector<const Op*> grouped_conv_ops();

}  // namespace dubito
