#pragma once

#include <span>
#include <vector>

#include "algorithms/moment_network.h"

/// The updates of probabilistic backpropagation (Hernández-Lobato and Adams 2015).
namespace dubito::algorithms {

/// What is believed of a precision.
struct GammaBelief {
  double shape = 0;
  double rate = 0;

  /// The mean of the precision's inverse.
  [[nodiscard]] double variance() const { return rate / (shape - 1); }

  /// The Gamma with the mean and variance that this has after seeing `error`, which is
  /// Normal(0, `other_variance` + 1 / the precision).
  [[nodiscard]] GammaBelief given(double error, double other_variance) const;
};

/// The paper's prior for both of its precisions, on standardised data.
inline constexpr GammaBelief usual_precision{6, 6};

/// A network, its priors and its rows.
struct FilterProblem {
  std::vector<LayerSize> layers;

  // Of each weight. If the prior is learnt its mean is 0, and its variance is divided by lambda.
  std::vector<double> prior_means{};
  std::vector<double> prior_variances{};
  bool learns_prior = false;

  /// One for all the outputs or one for each. None if the noise is known.
  std::vector<GammaBelief> noise_priors{};

  /// Each is its inputs, its targets, their noise's variances if those are known, and its weight.
  /// A target that is NaN is missing.
  std::vector<double> rows{};

  [[nodiscard]] Index weights() const { return std::ssize(prior_means); }
  [[nodiscard]] Index outputs() const { return layers.back().outputs; }
};

/// Where each part of the belief begins in one flat vector.
struct BeliefLayout {
  explicit BeliefLayout(const FilterProblem& problem);

  Index means = 0;
  Index variances;
  Index noise_shapes;
  Index noise_rates;
  Index prior;    ///< Lambda's shape and rate.
  Index factors;  ///< Three numbers for each weight, which stand for its prior.
  Index size;
};

/// A view of a belief, with the memory to update it in.
class DensityFilter {
 public:
  DensityFilter(const FilterProblem& problem, std::span<double> belief);

  /// Makes the belief the prior.
  void reset();

  /// Assumed density filtering: the belief takes the moments of itself times the row's likelihood.
  /// Returns the log density that it gave to the row before that, times the row's weight.
  double absorb(Index row);

  /// A sweep of expectation propagation over each weight's prior, which learns lambda.
  void refine_prior();

 private:
  double absorb_share(const double* row, double share);

  const FilterProblem& problem_;
  BeliefLayout at_;
  double* belief_;
  MomentNetwork network_;
  Marginals slopes_;
};

}  // namespace dubito::algorithms
