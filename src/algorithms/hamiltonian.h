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
  bool scouts = false;                 ///< Short runs from several starts choose the chain's own.

  /// With so many points of three vectors in hand. A dense mass has a direction for each element
  /// and two matrices of products, and finding its axes takes several more.
  [[nodiscard]] MemoryNeed memory_need(PositionSize size, double points) const {
    if (!dense) return size.vectors(7, 3 * points);
    const double matrix = size.elements * size.elements * sizeof(double);
    return {(7 + size.elements) * size.bytes + 2 * matrix, 3 * points * size.bytes + 6 * matrix};
  }
};

/// Hamiltonian Monte Carlo (Neal 1995). The number of leapfrog steps is uniform on 1 to
/// 2 * leapfrogs - 1, since a fixed length can resonate with the target and return to its start.
struct Hmc {
  static constexpr bool caches_density = true;

  Index leapfrogs = 0;
  Adaptation adaptation{};

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const {
    return adaptation.memory_need(size, 3);
  }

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

  [[nodiscard]] MemoryNeed memory_need(PositionSize size) const {
    return adaptation.memory_need(size, 5 + static_cast<double>(depth));
  }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const;

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const;
};

}  // namespace dubito::algorithms
