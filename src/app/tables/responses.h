#pragma once

#include <span>
#include <vector>

#include "encoding/encoding.h"

namespace dubito {

/// The target as a few columns of mean 0 and variance 1, on which other columns' effects can add.
using Responses = std::vector<std::vector<double>>;

/// A skewed number gives its normal scores. A few classes give their indicators, and many give a
/// random code of signs for each. `targets` is [rows, targets].
Responses responses_of(const Encoding& encoding, std::span<const double> targets,
                       Index most_responses = 16);

}  // namespace dubito
