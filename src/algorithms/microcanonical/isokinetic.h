#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "algorithms/algorithm.h"
#include "dubito/sampler.h"
#include "kernels/table.h"

namespace dubito::algorithms {

/// One chain's motion, in units where each element's scale is 1.
template <class T>
class Isokinetic {
 public:
  /// Adam borrows the first two extras, before the motion starts.
  enum Extra {
    velocity,
    scratch,
    products,
    scales,
    last_position,
    last_gradient,
    position_mean,
    position_variance,
    gradient_mean,
    gradient_variance,
    extra_count
  };
  enum Scalar {
    step_size,
    decoherence,  ///< L, the distance over which the noise makes it forget its direction.
    /// Along one more dimension, in which the density is flat. With only one it could not turn.
    spare_velocity,
    scalar_count
  };

  explicit Isokinetic(State<T>& state)
      : state_(state), size_(state.size()), dimensions_(static_cast<double>(size_ + 1)) {}

  void start(Key key) {
    state_.scalars[decoherence] = std::sqrt(dimensions_);
    // The log density changes by about a hundredth for each element.
    state_.scalars[step_size] = 0.01 * dimensions_ / std::max(scale_gradient(), 1.0);
    perturb(0, 1, key);
  }

  /// A leapfrog step, and then the noise. Returns the change of energy.
  double move(Target<T>& target, const StepContext& context) {
    const double step = state_.scalars[step_size];
    const double before = state_.density.log_density;
    extra(last_position) = state_.position;
    extra(last_gradient) = state_.gradient;
    double kinetic = turn(step / 2);
    drift(step);
    state_.density = target.gradient(state_.position, context, state_.gradient);
    kinetic += turn(step / 2);
    const double kept = std::exp(-step / state_.scalars[decoherence]);
    perturb(kept, std::sqrt((1 - kept * kept) / dimensions_), context.key.with("noise"));
    return kinetic - (state_.density.log_density - before);
  }

  /// Takes the move back, and sets off in a new direction.
  void undo(const Density& before, Key key) {
    state_.position = extra(last_position);
    state_.gradient = extra(last_gradient);
    state_.density = before;
    std::ranges::fill(extra(velocity), 0);
    state_.scalars[spare_velocity] = 0;
    perturb(0, 1, key);
  }

  /// Moving means and variances, which remember about the last quarter of the `count` steps.
  void observe(Index count) {
    const auto share = static_cast<T>(4 / static_cast<double>(count + 3));
    const auto average = [&](const AlignedVector<T>& values, Extra means, Extra variances) {
      T* mean = extra(means).data();
      T* variance = extra(variances).data();
      for (Index i = 0; i < size_; ++i) {
        const T deviation = values[i] - mean[i];
        mean[i] += share * deviation;
        variance[i] = (1 - share) * (variance[i] + share * deviation * deviation);
      }
    };
    average(state_.position, position_mean, position_variance);
    average(state_.gradient, gradient_mean, gradient_variance);
  }

  /// Moves each scale half-way to sqrt(sd(position) / sd(gradient)), which for independent
  /// Gaussians is the deviation, however little the chain has moved. L is the posterior's diameter.
  void rescale() {
    double old_force = 0;
    double new_force = 0;
    double square_radius = 0;
    for (Index i = 0; i < size_; ++i) {
      const double spread = extra(position_variance)[i];
      const double force = extra(gradient_variance)[i];
      const double ratio = spread / force;
      if (!std::isnormal(ratio)) continue;
      const double old_scale = extra(scales)[i];
      const double scale = std::sqrt(old_scale * std::sqrt(std::sqrt(ratio)));
      extra(scales)[i] = static_cast<T>(scale);
      old_force += force * old_scale * old_scale;
      new_force += force * scale * scale;
      square_radius += spread / (scale * scale);
    }
    if (!std::isnormal(old_force / new_force)) return;
    state_.scalars[step_size] *= std::sqrt(old_force / new_force);
    state_.scalars[decoherence] = 2 * std::sqrt(std::max(square_radius, dimensions_));
  }

 private:
  AlignedVector<T>& extra(Extra which) { return state_.extras[which]; }

  double square_of(Extra which) { return table_.squared_distance(extra(which).data(), 0, size_); }

  /// Leaves it in the scratch, and returns its length.
  double scale_gradient() {
    T* force = extra(scratch).data();
    const T* scale = extra(scales).data();
    for (Index i = 0; i < size_; ++i) force[i] = scale[i] * state_.gradient[i];
    return std::sqrt(square_of(scratch));
  }

  /// u = kept * u + added * scratch, and the spare dimension likewise, brought to length 1.
  void combine(double kept, double added, double spare_added) {
    T* u = extra(velocity).data();
    table_.affine(u, static_cast<T>(kept), 0, u, size_);
    table_.affine_add(extra(scratch).data(), static_cast<T>(added), 0, u, u, size_);
    double& spare = state_.scalars[spare_velocity];
    spare = kept * spare + spare_added;
    const double length = std::sqrt(square_of(velocity) + spare * spare);
    table_.affine(u, static_cast<T>(1 / length), 0, u, size_);
    spare /= length;
  }

  void perturb(double kept, double noise, Key key) {
    table_.normal(key, extra(scratch).data(), size_);
    combine(kept, noise, noise * Random(key.with("spare").bits()).normal());
  }

  void drift(double time) {
    const T* u = extra(velocity).data();
    const T* scale = extra(scales).data();
    const auto distance = static_cast<T>(time);
    for (Index i = 0; i < size_; ++i) state_.position[i] += distance * scale[i] * u[i];
  }

  /// The exact turn under a fixed gradient of direction e, with a = time * |g| / (d - 1):
  ///   u = (u + e (sinh a + e.u (cosh a - 1))) / (cosh a + e.u sinh a).
  /// Returns the kinetic energy gained: d - 1 times the log of that divisor. Both are written with
  /// exp(-a), which cannot overflow.
  double turn(double time) {
    const double force = scale_gradient();
    if (force == 0) return 0;
    T* product = extra(products).data();
    std::ranges::transform(extra(velocity), extra(scratch), product, std::multiplies());
    const double along = std::clamp(table_.sum(product, size_) / force, -1.0, 1.0);
    const double angle = time * force / (dimensions_ - 1);
    const double lost = -std::expm1(-angle);
    combine(2 * (1 - lost), lost * (2 - lost + along * lost) / force, 0);
    return (dimensions_ - 1) * (angle + std::log1p((1 - along) * std::expm1(-2 * angle) / 2));
  }

  State<T>& state_;
  Index size_;
  double dimensions_;
  const kernels::Table<T>& table_ = kernels::table<T>();
};

}  // namespace dubito::algorithms
