#include "algorithms/density_filter.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dubito::algorithms {
namespace {

/// What stands for one weight's prior, as it adds to the belief's natural parameters. Its mean is
/// 0.
enum PriorFactor { factor_precision, factor_shape, factor_rate, factor_size };

}  // namespace

// The k-th moment is the old one times Z(shape + k) / Z(shape), where Z is the error's density. As
// in the paper, Z takes Student's t for a Gaussian of the same variance. That fails on a gross
// outlier, which gets the conjugate update by its expected square instead.
GammaBelief GammaBelief::given(double error, double other_variance) const {
  const auto log_ratio = [&](double k) {
    const double before = other_variance + rate / (shape + k - 1);
    const double fall = rate / ((shape + k - 1) * (shape + k));
    return -(std::log1p(-fall / before) + error * error * fall / (before * (before - fall))) / 2;
  };
  const double first = log_ratio(0);
  const double new_shape = shape / (1 + (shape + 1) * std::expm1(log_ratio(1) - first));
  if (first > -1 && new_shape > std::max(shape / 2, 2.0) && new_shape < 2 * shape)
    return {new_shape, new_shape / shape * rate * std::exp(-first)};
  const double own = variance() / (variance() + other_variance);
  return {shape + 0.5, rate + (own * own * error * error + own * other_variance) / 2};
}

BeliefLayout::BeliefLayout(const FilterProblem& problem)
    : variances(problem.weights()),
      noise_shapes(variances + problem.weights()),
      noise_rates(noise_shapes + std::ssize(problem.noise_priors)),
      prior(noise_rates + std::ssize(problem.noise_priors)),
      factors(prior + 2),
      size(factors + (problem.learns_prior ? factor_size * problem.weights() : 0)) {}

DensityFilter::DensityFilter(const FilterProblem& problem, std::span<double> belief)
    : problem_(problem),
      at_(problem),
      belief_(belief.data()),
      network_(problem.layers),
      slopes_(problem.outputs()) {}

void DensityFilter::reset() {
  std::fill_n(belief_, at_.size, 0);
  const double spread = problem_.learns_prior ? usual_precision.variance() : 1;
  for (Index i = 0; i < problem_.weights(); ++i) {
    belief_[at_.means + i] = problem_.prior_means[i];
    belief_[at_.variances + i] = spread * problem_.prior_variances[i];
    if (problem_.learns_prior)
      belief_[at_.factors + factor_size * i + factor_precision] = 1 / spread;
  }
  for (Index k = 0; const GammaBelief& noise : problem_.noise_priors) {
    belief_[at_.noise_shapes + k] = noise.shape;
    belief_[at_.noise_rates + k++] = noise.rate;
  }
  belief_[at_.prior] = usual_precision.shape;
  belief_[at_.prior + 1] = usual_precision.rate;
}

// A row that weighs more than one goes in by parts, since the updates suit small steps.
double DensityFilter::absorb(Index row) {
  constexpr double most_parts = 1'000;
  const Index width =
      problem_.layers[0].inputs + problem_.outputs() * (problem_.noise_priors.empty() ? 2 : 1) + 1;
  const double* const numbers = &problem_.rows[row * width];
  const double weight = numbers[width - 1];
  if (weight <= 0) return 0;
  const double parts = std::min(std::ceil(weight), most_parts);
  const double log_density = absorb_share(numbers, weight / parts);
  for (Index part = 1; part < static_cast<Index>(parts); ++part)
    absorb_share(numbers, weight / parts);
  return weight * log_density;
}

// With Z the row's density under the belief, each weight's new moments are (Minka 2001)
//   m + v dlogZ/dm   and   v - v^2 ((dlogZ/dm)^2 - 2 dlogZ/dv).
double DensityFilter::absorb_share(const double* row, double share) {
  double* const means = belief_ + at_.means;
  double* const variances = belief_ + at_.variances;
  const Marginals& outputs = network_.forward(means, variances, row);
  const double* const targets = row + problem_.layers[0].inputs;
  const Index noises = std::ssize(problem_.noise_priors);
  double log_density = 0;
  for (Index k = 0; k < problem_.outputs(); ++k) {
    slopes_.means[k] = slopes_.variances[k] = 0;
    if (std::isnan(targets[k])) continue;
    const double error = targets[k] - outputs.means[k];
    double noise = 0;
    if (noises == 0) {
      noise = targets[problem_.outputs() + k];
    } else {
      double& shape = belief_[at_.noise_shapes + k % noises];
      double& rate = belief_[at_.noise_rates + k % noises];
      const GammaBelief before{shape, rate};
      const GammaBelief after = before.given(error, outputs.variances[k]);
      noise = before.variance();
      shape = std::lerp(shape, after.shape, std::min(share, 1.0));
      rate = std::lerp(rate, after.rate, std::min(share, 1.0));
    }
    const double whole = outputs.variances[k] + noise;
    log_density -= (std::log(2 * std::numbers::pi * whole) + error * error / whole) / 2;
    const double precision = 1 / (outputs.variances[k] + noise / share);
    slopes_.means[k] = error * precision;
    slopes_.variances[k] = (slopes_.means[k] * slopes_.means[k] - precision) / 2;
  }

  const Marginals& gradient = network_.backward(means, variances, slopes_);
  const double* const by_mean = gradient.means.data();
  const double* const by_variance = gradient.variances.data();
  for (Index i = 0, count = problem_.weights(); i < count; ++i) {
    const double v = variances[i];
    const double narrowed = v - v * v * (by_mean[i] * by_mean[i] - 2 * by_variance[i]);
    if (narrowed <= 1e-100) continue;  // Z is only approximate, so this can happen.
    means[i] += v * by_mean[i];
    variances[i] = narrowed;
  }
  return log_density;
}

// In units of the prior's scale, so that each weight is Normal(0, 1 / lambda).
void DensityFilter::refine_prior() {
  constexpr double least_precision = 1e-6;
  if (!problem_.learns_prior) return;
  GammaBelief lambda{belief_[at_.prior], belief_[at_.prior + 1]};
  for (Index i = 0; i < problem_.weights(); ++i) {
    double* const factor = belief_ + at_.factors + factor_size * i;
    double& mean = belief_[at_.means + i];
    double& variance = belief_[at_.variances + i];
    const double unit = std::sqrt(problem_.prior_variances[i]);

    // The cavity: the belief without this factor.
    const double precision = unit * unit / variance - factor[factor_precision];
    const double shift = unit * mean / variance;
    const GammaBelief rest{lambda.shape - factor[factor_shape], lambda.rate - factor[factor_rate]};
    if (precision <= least_precision || rest.shape <= 1 || rest.rate <= 0) continue;

    // Z is Gaussian in the weight, so the factor that matches its moments is that Gaussian.
    factor[factor_precision] = 1 / rest.variance();
    variance = unit * unit / (precision + factor[factor_precision]);
    mean = variance * shift / unit;
    lambda = rest.given(shift / precision, 1 / precision);
    factor[factor_shape] = lambda.shape - rest.shape;
    factor[factor_rate] = lambda.rate - rest.rate;
  }
  belief_[at_.prior] = lambda.shape;
  belief_[at_.prior + 1] = lambda.rate;
}

}  // namespace dubito::algorithms
