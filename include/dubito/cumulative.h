#pragma once

#include "dubito/distributions.h"

/// The probabilities of ranges, for each element of a scalar distribution. A point may be infinite
/// or outside the support. Each has gradients, and its logarithm is accurate far into both tails.
namespace dubito {

Value cdf(const Distribution& distribution, const Value& x);           ///< P(X <= x)
Value log_cdf(const Distribution& distribution, const Value& x);       ///< log P(X <= x)
Value log_survival(const Distribution& distribution, const Value& x);  ///< log P(X > x)

/// log P(lower < X <= upper): as a factor, the likelihood of a value known only to lie there.
Value log_prob_between(const Distribution& distribution, const Value& lower, const Value& upper);

}  // namespace dubito
