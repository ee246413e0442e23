#pragma once

#include <optional>

#include "algorithms/algorithm.h"

/// The samplers that follow Hamiltonian trajectories and correct their error. They need the exact
/// gradient, and cache it.
namespace dubito::algorithms {

/// What warm-up tunes: the step size by dual averaging (Hoffman and Gelman 2014), and the mass in
/// windows that double in length. The mass starts from the priors' scales.
struct Adaptation {
  Index warmup = 0;
  double acceptance = 0.8;             ///< The mean acceptance probability to aim for.
  std::optional<double> first_step{};  ///< By default found by doubling or halving.
  bool dense = false;                  ///< The mass also learns correlations.
};

/// Hamiltonian Monte Carlo (Neal 1995). The number of leapfrog steps is uniform on 1 to
/// 2 * leapfrogs - 1, since a fixed length can resonate with the target and return to its start.
struct Hmc {
  static constexpr bool caches_density = true;

  Index leapfrogs = 0;
  Adaptation adaptation{};

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

/// The No-U-Turn sampler (Hoffman and Gelman 2014), with Stan's multinomial draw from the
/// trajectory and its generalised criterion.
struct Nuts {
  static constexpr bool caches_density = true;

  Index depth = 0;  ///< A trajectory has at most 2^depth - 1 leapfrog steps.
  Adaptation adaptation{};

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
