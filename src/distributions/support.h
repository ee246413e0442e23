#pragma once

#include <optional>
#include <string>

#include "distributions/family.h"

namespace dubito {

/// 1 where `x` lies in the support and 0 elsewhere, shaped to broadcast with a log_prob. None if
/// the support is the whole real line.
/// `with_edges` adds the bounds at which the family is only defined.
std::optional<Value> in_support(const Distribution& distribution, const Value& x,
                                bool with_edges = false);

/// The same for each element of a vector.
std::optional<Value> each_in_support(const Family& family, Parameters parameters, const Value& x,
                                     bool with_edges = false);

/// What in_support asks, to follow "must be".
std::string describe_support(const Distribution& distribution);

/// 1 where `x` is within the bounds, which it may touch.
Value within(const Bounds& bounds, const Value& x);

/// `log_density` where `inside` is 1, and minus infinity where it is 0.
Value restricted(const Value& log_density, const Value& inside);

}  // namespace dubito
