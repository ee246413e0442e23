#include "algorithms/gaussian/swag.h"

#include <cmath>

#include "dubito/sampler.h"
#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

/// The extras that follow the optimiser's own.
template <class T>
struct IterateMoments {
  IterateMoments(State<T>& state, Index rank)
      : snapshots(std::span(state.extras).last(rank)),
        mean(state.extras.end()[-rank - 1]),
        variance(state.extras.end()[-rank - 2]) {}

  std::span<AlignedVector<T>> snapshots;
  std::span<T> mean;
  std::span<T> variance;

  /// Welford's update for the count-th iterate.
  void add(std::span<const T> position, Index count) const {
    const T share = 1 / static_cast<T>(count);
    for (std::size_t i = 0; i < position.size(); ++i) {
      const T deviation = position[i] - mean[i];
      mean[i] += share * deviation;
      variance[i] = (1 - share) * (variance[i] + share * deviation * deviation);
    }
  }

  void draw(Key key, std::span<T> position) const {
    kernels::table<T>().normal(key, position.data(), std::ssize(position));
    for (std::size_t i = 0; i < position.size(); ++i) {
      position[i] = mean[i] + std::sqrt(variance[i] / 2) * position[i];
    }
    Random random(key.with("snapshots").bits());
    for (const AlignedVector<T>& snapshot : snapshots) {
      const auto weight = static_cast<T>(random.normal() / std::sqrt(2 * snapshots.size()));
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
}

template <class T>
Density Swag::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  const IterateMoments<T> moments(state, rank);
  if (context.index >= first_draw) {
    moments.draw(context.key.with("draw"), state.position);
    return target.gradient(state.position, context, {});
  }
  const Density density = optimiser.step(state, target, context);
  if (context.index < warmup) return density;
  const Index seen = context.index - warmup;
  moments.add(state.position, seen + 1);
  // Each snapshot is the last iterate of its stretch.
  const Index stretch = seen * rank / (first_draw - warmup);
  if ((seen + 1) * rank / (first_draw - warmup) > stretch) {
    moments.snapshots[stretch] = state.position;
  }
  return density;
}

template void Swag::init(State<float>&, const Target<float>&) const;
template void Swag::init(State<double>&, const Target<double>&) const;
template Density Swag::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Swag::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
