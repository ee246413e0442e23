#pragma once

#include <array>
#include <cstddef>

/// The few laws to which every scalar family reduces, one number at a time. None throws: a bad
/// argument gives NaN.
namespace dubito {

/// Each continuous one covers the whole real line. Files hold their numbers, which never change.
enum class Law {
  normal,
  laplace,
  student,            ///< Takes the degrees of freedom.
  log_gamma,          ///< Of the logarithm of a draw from Gamma(a, 1).
  logit_beta,         ///< Of the logit of a draw from Beta(a, b).
  poisson,            ///< Takes the logarithm of the rate.
  binomial,           ///< Takes the logit and the trials.
  negative_binomial,  ///< Takes log(mean / concentration) and the concentration.
  beta_binomial,      ///< Takes alpha, beta and the trials.
};

struct StandardLaw {
  static constexpr std::size_t most_parameters = 3;

  Law kind;
  std::array<double, most_parameters> parameters{};

  [[nodiscard]] bool counts() const { return kind >= Law::poisson; }

  /// How many of the parameters have a slope. They come first.
  [[nodiscard]] std::size_t smooth_parameters() const;

  /// log P(X > x), or else log P(X <= x). It stays finite where the mass itself underflows.
  [[nodiscard]] double log_mass(double x, bool above) const;

  /// Its derivative by x, or by a parameter. Each is 0 where the mass is.
  [[nodiscard]] double slope(double x, bool above) const;
  [[nodiscard]] double slope_by(std::size_t parameter, double x, bool above) const;

  /// The least x at which the logit of P(X <= x) reaches `log_odds`.
  [[nodiscard]] double quantile(double log_odds) const;
};

}  // namespace dubito
