#pragma once

#include <optional>
#include <span>
#include <vector>

#include "dubito/predictive.h"
#include "predictive/regression_mixture.h"

/// Noise that is correlated between targets, whatever its shape in each: their normal scores are
/// jointly normal (a Gaussian copula; Sklar 1959).
namespace dubito {

inline constexpr Index most_correlated_targets = 32;

/// A correlation matrix, by its Cholesky factor.
class Copula {
 public:
  /// Nothing unless `matrix` is a square one, symmetric and positive definite, with a diagonal
  /// of 1.
  static std::optional<Copula> of(std::span<const double> matrix);

  /// Of the joint density over the product of the targets' own.
  [[nodiscard]] double log_ratio(std::span<const double> scores) const;

  /// Turns independent standard normals into correlated ones.
  void correlate(std::span<double> normals) const;

  /// The c for which all the scores lie between -c and c with that probability.
  [[nodiscard]] double joint_quantile(double level) const;

 private:
  Index size_ = 0;
  std::vector<double> lower_;
};

/// Nothing if it has no correlation. Throws InputError for one that does not suit its targets.
std::optional<Copula> copula_of(const Predictive& predictive);

/// One for each of several targets.
std::vector<RegressionMixture> target_mixtures(const Predictive& predictive);

/// The normal quantile of the mass below y, with half of any at y itself. It is within ±6.
double normal_score(const RegressionMixture& mixture, double y);

/// Of the noise, from rows whose targets [rows, targets] were observed, as [targets, targets].
std::vector<double> noise_correlation(const Predictive& predictive,
                                      std::span<const double> targets);

/// What one row's targets do together.
struct JointPrediction {
  std::vector<double> correlation{};  ///< [targets, targets], of the noise and the draws together.
  std::vector<Interval> box{};        ///< Holds all the targets at once, at the level.
};

/// Of each row of a predictive that has a correlation. NaN for one that is no distribution.
std::vector<JointPrediction> joint_predictions(const Predictive& predictive, double level);

}  // namespace dubito
