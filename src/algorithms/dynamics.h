#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "algorithms/hamiltonian.h"
#include "kernels/table.h"

/// What Hmc and Nuts share.
namespace dubito::algorithms {

/// The momentum is in units where the mass is 1. A trajectory makes many of these, and aligned
/// memory is slow to allocate.
template <class T>
struct PhasePoint {
  std::vector<T> position;
  std::vector<T> gradient;
  std::vector<T> momentum;
  Density density;

  [[nodiscard]] double energy() const {
    return kernels::table<T>().squared_distance(momentum.data(), 0, std::ssize(momentum)) / 2 -
           density.log_density;
  }
};

/// The map from units where the mass is 1 to the position's: a stretch along each of some
/// orthogonal directions, and then a scale for each element. With no directions it is diagonal.
template <class T>
struct Metric {
  std::span<const T> scales;
  std::span<const AlignedVector<T>> directions;
  std::span<const double> stretches;

  /// Adds the stretched `values` to `total`.
  void add_stretched(std::span<const T> values, std::span<T> total) const {
    for (std::size_t i = 0; i < values.size(); ++i) total[i] += values[i];
    for (std::size_t axis = 0; axis < directions.size(); ++axis) {
      const T* direction = directions[axis].data();
      const T along = std::inner_product(values.begin(), values.end(), direction, T{0});
      const T gain = along * static_cast<T>(stretches[axis] - 1);
      for (std::size_t i = 0; i < values.size(); ++i) total[i] += gain * direction[i];
    }
  }
};

/// Integrates the motion from one start.
template <class T>
class Dynamics {
 public:
  /// The log weight of a point that the integrator reached by diverging.
  static constexpr double diverged = -std::numeric_limits<double>::infinity();

  /// Gives `start` a new momentum from the key.
  Dynamics(PhasePoint<T>& start, Key key, const Metric<T>& metric, Target<T>& target,
           const StepContext& context)
      : metric_(metric), target_(target), context_(context), start_density_(start.density) {
    start.momentum.resize(start.position.size());
    kernels::table<T>().normal(key, start.momentum.data(), std::ssize(start.momentum));
    start_energy_ = start.energy();
  }

  /// One leapfrog step, backwards if `step` is negative. Returns the point's log weight, which is
  /// the energy lost since the start.
  double leapfrog(PhasePoint<T>& point, double step) const {
    constexpr double most_error = 1'000;
    if (context_.on_gradient != nullptr) (*context_.on_gradient)(start_density_);
    kick(point, step / 2);
    drift(point, step);
    point.density = target_.gradient(point.position, context_, point.gradient);
    kick(point, step / 2);
    const double error = point.energy() - start_energy_;
    return std::isfinite(error) && error < most_error ? -error : diverged;
  }

 private:
  void push(std::span<T> values, double step, std::span<const T> slope) const {
    const auto size = static_cast<T>(step);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] += size * metric_.scales[i] * slope[i];
  }

  void kick(PhasePoint<T>& point, double step) const {
    if (metric_.directions.empty()) return push(point.momentum, step, point.gradient);
    scratch_.assign(point.gradient.size(), 0);
    push(scratch_, step, point.gradient);
    metric_.add_stretched(scratch_, point.momentum);
  }

  void drift(PhasePoint<T>& point, double step) const {
    if (metric_.directions.empty()) return push(point.position, step, point.momentum);
    scratch_.assign(point.momentum.size(), 0);
    metric_.add_stretched(point.momentum, scratch_);
    push(point.position, step, scratch_);
  }

  Metric<T> metric_;
  mutable std::vector<T> scratch_;
  Target<T>& target_;
  const StepContext& context_;
  Density start_density_;
  double start_energy_ = 0;
};

/// How one trajectory went.
struct Transition {
  double acceptance = 0;
  bool diverged = false;
  bool depth_limited = false;
};

/// Moves the point, which has a fresh momentum, to the chain's next draw.
template <class T>
using Move = std::function<Transition(PhasePoint<T>&, const Dynamics<T>&, double step)>;

template <class T>
void init_hamiltonian(const Adaptation& adaptation, State<T>& state, const Target<T>& target);

/// One step of the chain: a move, and then adaptation or bookkeeping.
template <class T>
Density step_hamiltonian(const Adaptation& adaptation, State<T>& state, Target<T>& target,
                         const StepContext& context, const Move<T>& move);

}  // namespace dubito::algorithms
