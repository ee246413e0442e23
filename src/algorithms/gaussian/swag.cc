#include "algorithms/gaussian/swag.h"

#include <algorithm>
#include <cmath>

#include "dubito/sampler.h"
#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

/// The extras and scalars that follow the optimiser's own.
template <class T>
struct IterateMoments {
  IterateMoments(State<T>& state, Index rank)
      : snapshots(std::span(state.extras).last(rank)),
        mean(state.extras.end()[-rank - 1]),
        variance(state.extras.end()[-rank - 2]),
        iterates(state.scalars.end()[-1]),
        taken(state.scalars.end()[-2]),
        swapped(state.scalars.end()[-3]) {}

  std::span<AlignedVector<T>> snapshots;
  std::span<T> mean;
  std::span<T> variance;
  double& iterates;
  double& taken;    ///< Snapshots, of which the latest are held.
  double& swapped;  ///< 1 while the mean and the iterate are in each other's place.

  /// Welford's update, in which iterate t weighs about t^power.
  void add(std::span<const T> position, double power) const {
    const auto share = static_cast<T>((power + 1) / (++iterates + power));
    for (std::size_t i = 0; i < position.size(); ++i) {
      const T deviation = position[i] - mean[i];
      mean[i] += share * deviation;
      variance[i] = (1 - share) * (variance[i] + share * deviation * deviation);
    }
  }

  void swap_mean(std::span<T> position) const {
    std::ranges::swap_ranges(position, mean);
    swapped = 1 - swapped;
  }

  void snap(const AlignedVector<T>& position) const {
    snapshots[static_cast<std::size_t>(taken++) % snapshots.size()] = position;
  }

  void draw(Key key, std::span<T> position) const {
    kernels::table<T>().normal(key, position.data(), std::ssize(position));
    for (std::size_t i = 0; i < position.size(); ++i) {
      position[i] = mean[i] + std::sqrt(variance[i] / 2) * position[i];
    }
    Random random(key.with("snapshots").bits());
    const std::size_t held = std::min(static_cast<std::size_t>(taken), snapshots.size());
    for (const AlignedVector<T>& snapshot : snapshots.first(held)) {
      const auto weight = static_cast<T>(random.normal() / std::sqrt(2 * held));
      for (std::size_t i = 0; i < position.size(); ++i) {
        position[i] += weight * (snapshot[i] - mean[i]);
      }
    }
  }
};

}  // namespace

template <class T>
void Swag::init(State<T>& state, const Target<T>& target) const {
  optimiser.init(state, target);
  state.extras.resize(state.extras.size() + 2 + rank, AlignedVector<T>(state.size(), 0));
  state.scalars.resize(state.scalars.size() + 3, 0);
}

template <class T>
Density Swag::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  const IterateMoments<T> moments(state, rank);
  if (moments.swapped != 0) moments.swap_mean(state.position);
  if (context.index >= first_draw) {
    moments.draw(context.key.with("draw"), state.position);
    return target.gradient(state.position, context, {});
  }
  const Density density = optimiser.step(state, target, context);
  if (!stops_early && context.index < warmup) return density;
  moments.add(state.position, stops_early ? 6 : 0);
  // Each snapshot is the last iterate of its stretch.
  const auto stretches = [&](double iterates) {
    const auto count = static_cast<double>(rank);
    return std::floor(stops_early ? count * std::log1p(iterates) / std::log(4.0 / 3)
                                  : count * iterates / static_cast<double>(first_draw - warmup));
  };
  if (stretches(moments.iterates) > stretches(moments.iterates - 1)) moments.snap(state.position);
  if (stops_early && context.index >= warmup) moments.swap_mean(state.position);
  return density;
}

template void Swag::init(State<float>&, const Target<float>&) const;
template void Swag::init(State<double>&, const Target<double>&) const;
template Density Swag::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Swag::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
