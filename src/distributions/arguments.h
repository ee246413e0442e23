#pragma once

#include <string_view>

#include "dubito/value.h"

/// Checks on what a distribution is given. Only numbers known now can be refused, and any others
/// that are out of range give a density of NaN. `who` heads the error.
namespace dubito {

/// `wanted` says in words what `accepts` accepts.
void check_parameter(std::string_view who, std::string_view name, const Value& value,
                     std::string_view wanted, bool (*accepts)(double));

/// Checks a constant, and lifts any other value by 1e-10, so that a scale which underflows to zero
/// still gives a finite density and gradient in float32.
Value positive_parameter(std::string_view who, std::string_view name, const Value& value);

/// The logarithm of such a parameter.
Value log_of_positive(std::string_view who, std::string_view name, const Value& value);

/// A probability that is neither a constant nor a sigmoid is kept off each end, so that one
/// which reaches 0 or 1 still has a gradient.
Value checked_logit(std::string_view who, const Value& probability);

Value checked_trials(std::string_view who, const Value& trials);

void check_range(std::string_view who, const Value& lower, const Value& upper, bool may_meet);

/// 1e-10 in float32 and 1e-100 in float64, whichever the graph is run in.
Value underflow_floor();

}  // namespace dubito
