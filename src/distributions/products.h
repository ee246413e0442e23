#pragma once

#include <limits>

#include "ops/internal.h"

/// Products in which 0 times infinity is 0, as it is in a density's limit.
namespace dubito {

/// weight * value, for a weight that is not negative.
inline Value weighted(const Value& weight, const Value& value) {
  return weight * where_positive(value, weight);
}

/// log(x^power) from log(x), with 0^0 = 1. Where x is not 0, the power keeps its gradient.
inline Value log_power(const Value& log_x, const Value& power) {
  const Value vanishes = equal(power, 0) * equal(log_x, -std::numeric_limits<double>::infinity());
  return power * where_positive(log_x, 1 - vanishes);
}

}  // namespace dubito
