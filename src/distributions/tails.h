#pragma once

#include <limits>

#include "distributions/family.h"
#include "ops/laws/law_ops.h"

/// A scalar family's cumulative probabilities, through a monotone map onto a standard law.
namespace dubito {

inline constexpr double no_bound = std::numeric_limits<double>::infinity();

/// (x - location) / scale follows the law.
TailMasses real_tails(const LawOfValues& law, const Value& location, const Value& scale);

/// power (log x - log_scale) follows the law, for a positive power.
TailMasses positive_tails(const LawOfValues& law, const Value& log_scale, const Value& power = 1);

/// Those of 1 / x, for a positive x.
TailMasses reciprocal_tails(const TailMasses& tails);

/// (x - lower) / (upper - lower) follows Beta(alpha, beta).
TailMasses interval_tails(const Value& lower, const Value& upper, const Value& alpha,
                          const Value& beta);

/// `linear` and `quadratic` are the coefficients of the Stein kernel.
TailMasses count_tails(const LawOfValues& law, const Value& linear, const Value& quadratic = 0);

/// log P(lower < X <= upper), from whichever tail loses no digits.
Value log_mass_between(const TailMasses& tails, const Value& lower, const Value& upper);

/// Whether every element is known now to be that number.
bool is_always(const Value& value, double number);

/// log_sum_exp along the last axis, all of whose terms may be minus infinity.
Value log_total(const Value& terms);

}  // namespace dubito
