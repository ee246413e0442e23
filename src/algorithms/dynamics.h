#pragma once

#include <cmath>
#include <functional>
#include <limits>

#include "algorithms/hamiltonian.h"
#include "kernels/table.h"

/// What Hmc and Nuts share.
namespace dubito::algorithms {

/// Uniform on [0, 1).
inline double uniform(Key key) { return static_cast<double>(key.bits() >> 11U) * 0x1p-53; }

/// The momentum is in units where the mass is 1.
template <class T>
struct PhasePoint {
  AlignedVector<T> position;
  AlignedVector<T> gradient;
  AlignedVector<T> momentum;
  Density density;

  [[nodiscard]] double energy() const {
    return kernels::table<T>().squared_distance(momentum.data(), 0, std::ssize(momentum)) / 2 -
           density.log_density;
  }
};

/// Integrates the motion under a diagonal mass of 1 / scales^2, from one start.
template <class T>
class Dynamics {
 public:
  /// The log weight of a point that the integrator reached by diverging.
  static constexpr double diverged = -std::numeric_limits<double>::infinity();

  /// Gives `start` a new momentum from the key.
  Dynamics(PhasePoint<T>& start, Key key, std::span<const T> scales, Target<T>& target,
           const Tick& tick)
      : scales_(scales), target_(target), tick_(tick), start_density_(start.density) {
    start.momentum.resize(scales.size());
    kernels::table<T>().normal(key, start.momentum.data(), std::ssize(scales));
    start_energy_ = start.energy();
  }

  /// One leapfrog step, backwards if `step` is negative. Returns the point's log weight, which is
  /// the energy lost since the start.
  double leapfrog(PhasePoint<T>& point, double step) const {
    constexpr double most_error = 1'000;
    if (tick_.pulse != nullptr) (*tick_.pulse)(start_density_);
    push(point.momentum, step / 2, point.gradient);
    push(point.position, step, point.momentum);
    point.density = target_.gradient(point.position, tick_, point.gradient);
    push(point.momentum, step / 2, point.gradient);
    const double error = point.energy() - start_energy_;
    return std::isfinite(error) && error < most_error ? -error : diverged;
  }

 private:
  void push(std::span<T> values, double step, std::span<const T> slope) const {
    const auto size = static_cast<T>(step);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += size * scales_[i] * slope[i];
  }

  std::span<const T> scales_;
  Target<T>& target_;
  const Tick& tick_;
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
void init_hamiltonian(State<T>& state, const Target<T>& target);

/// One step of the chain: a move, and then adaptation or bookkeeping.
template <class T>
Density step_hamiltonian(const Adaptation& adaptation, State<T>& state, Target<T>& target,
                         const Tick& tick, const Move<T>& move);

}  // namespace dubito::algorithms
