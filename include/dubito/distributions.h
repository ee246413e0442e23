#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dubito/value.h"

namespace dubito {

/// Where a distribution's draws lie. Inference maps a continuous one onto the real line itself.
enum class Support {
  real,
  positive,
  interval,
  simplex,      ///< Positive, and summing to 1 along the last axis.
  ordered,      ///< Increasing along the last axis.
  binary,       ///< 0 or 1.
  classes,      ///< The labels 0 to k - 1.
  counts,       ///< Whole numbers from 0, up to the trials if there are any.
  correlation,  ///< Positive definite matrices with ones on the diagonal.
};

struct Family;

/// A family and its parameters, which may be numbers or any values of the graph, and broadcast.
class Distribution {
 public:
  /// The log density of each element of `x`, or of each vector if draws are vectors. It is minus
  /// infinity outside the support.
  [[nodiscard]] Value log_prob(const Value& x) const;

  /// Of each element. A moment that does not exist is infinite or NaN.
  [[nodiscard]] Value mean() const;
  [[nodiscard]] Value variance() const;

  [[nodiscard]] Support support() const;

  /// Independent draws in float64, as [draws, shape...]. The parameters must depend on no site or
  /// input: for a whole model, see simulate.h.
  [[nodiscard]] Tensor sample(Index draws, std::uint64_t seed = 0) const;

 private:
  friend struct Family;
  Distribution(const Family& family, std::vector<Value> parameters);

  const Family* family_;
  std::vector<Value> parameters_;
};

/// KL(q || p), shaped as a log_prob, if it has a closed form that dubito knows.
std::optional<Value> kl_divergence(const Distribution& q, const Distribution& p);

// These read as the types that they make.
// NOLINTBEGIN(readability-identifier-naming)

// On the real line.
Distribution Normal(const Value& location, const Value& scale);
Distribution StudentT(const Value& degrees_of_freedom, const Value& location, const Value& scale);
Distribution Cauchy(const Value& location, const Value& scale);
Distribution Laplace(const Value& location, const Value& scale);
Distribution Flat();  ///< An improper prior, which has no draws or moments.

// On the positive numbers.
Distribution HalfNormal(const Value& scale);
Distribution HalfStudentT(const Value& degrees_of_freedom, const Value& scale);
Distribution HalfCauchy(const Value& scale);
Distribution HalfFlat();  ///< Flat on the number itself, not on its logarithm.
Distribution LogNormal(const Value& location, const Value& scale);  ///< Those of its logarithm.
Distribution Exponential(const Value& rate);
Distribution Gamma(const Value& concentration, const Value& rate);
Distribution InverseGamma(const Value& concentration, const Value& scale);
Distribution Weibull(const Value& concentration, const Value& scale);

// On an interval.
Distribution Uniform(const Value& lower, const Value& upper);
Distribution Beta(const Value& alpha, const Value& beta);

// Over vectors, along the last axis.
Distribution Dirichlet(const Value& concentration);
Distribution MultivariateNormal(const Value& location, const Value& covariance);

/// Over correlation matrices [size, size]: even at a concentration of 1, and nearer the identity
/// above it. covariance_matrix turns one into a MultivariateNormal's covariance.
Distribution LKJ(Index size, const Value& concentration);

/// `length` independent draws of a continuous scalar distribution, in increasing order. If `each`
/// has the shape [length], its parameters must be constants, and the density is the product of the
/// entries' own, with no normaliser and no draws.
Distribution Ordered(const Distribution& each, Index length);

// Discrete. A probability written as sigmoid(x), or a rate or mean as exp(x), is computed from x,
// and so never rounds to 0 or 1.
Distribution Bernoulli(const Value& probability);
Distribution Binomial(const Value& trials, const Value& probability);
Distribution Poisson(const Value& rate);

/// Its variance is mean + mean^2 / concentration.
Distribution NegativeBinomial(const Value& mean, const Value& concentration);

/// Over the classes 0 to k - 1, given k logits along the last axis.
Distribution Categorical(const Value& logits);

/// A Categorical whose class is at most k with the probability sigmoid(cutpoints[k] - location).
Distribution OrderedLogistic(const Value& location, const Value& cutpoints);

/// How many of the trials fall in each of k classes, given k logits along the last axis.
Distribution Multinomial(const Value& trials, const Value& logits);

/// A Binomial whose probability is a draw from Beta(alpha, beta).
Distribution BetaBinomial(const Value& trials, const Value& alpha, const Value& beta);

/// Picks one of k components by k logits, such as the logarithms of weights, and sums that choice
/// out. Components of shape [k, rest...] give draws of shape [rest...].
Distribution Mixture(const Value& logits, const Distribution& components);

// Forms of any scalar distribution. A bound belongs to the range, and may be infinite or left out.

/// The distribution given that its draw lies between the bounds.
Distribution Truncated(const Distribution& distribution, const std::optional<Value>& lower,
                       const std::optional<Value>& upper = {});

/// A draw beyond a bound is recorded as that bound.
Distribution Censored(const Distribution& distribution, const std::optional<Value>& lower,
                      const std::optional<Value>& upper = {});

/// 0 with that probability, and otherwise a draw of the distribution, which may be 0 too.
Distribution ZeroInflated(const Value& probability, const Distribution& distribution);

/// 0 with that probability, and otherwise a draw of the distribution that is not 0.
Distribution Hurdle(const Value& probability, const Distribution& distribution);

/// Whatever `value` comes to, as a simulator's output does. It has draws but no density, so it
/// needs a method that only simulates: see docs/implicit.md.
Distribution Implicit(const Value& value);

// NOLINTEND(readability-identifier-naming)

}  // namespace dubito
