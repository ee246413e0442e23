#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "dubito/distributions.h"
#include "graph/node.h"

namespace dubito {

enum class Support {
  real,
  positive,
  classes,  ///< Whole numbers below the length of the first parameter.
};

using Parameters = std::span<const Value>;

/// A kind of distribution. Each has a file that defines one of these and its public function.
struct Family {
  std::string_view name;
  std::vector<std::string_view> parameter_names;
  Support support;
  Value (*log_prob)(Parameters parameters, const Value& x);

  /// How far the location is from `x`, in such units that J' J is the location's Fisher information
  /// for a Jacobian J. A positive family is located by the logarithm of its scale.
  Value (*residual)(Parameters parameters, const Value& x);

  /// The sum of log_prob over the elements of `x`, where there is a faster way to it.
  std::optional<Value> (*fast_total)(Parameters parameters, const Value& x) = nullptr;

  [[nodiscard]] Distribution make(std::vector<Value> parameters) const;

  static const Family& of(const Distribution& distribution) { return *distribution.family_; }
  static Parameters parameters_of(const Distribution& distribution) {
    return distribution.parameters_;
  }
};

/// The type of one draw.
Type draw_type(const Distribution& distribution);

/// The joint log density of the elements of `x`: a scalar.
Value total_log_prob(const Distribution& distribution, const Value& x);

/// Checks a constant, and lifts any other value by 1e-10, so that a scale which underflows to zero
/// still gives a finite density and gradient in float32.
Value positive_parameter(std::string_view who, std::string_view name, const Value& value);

}  // namespace dubito
