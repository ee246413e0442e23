#include "algorithms/metropolis.h"

#include "dubito/sampler.h"
#include "kernels/table.h"

namespace dubito::algorithms {
namespace {

enum WalkExtra { noise, proposal, walk_extras };

/// The first of the state's scalars. The RandomWalk's vectors and matrices follow them.
enum WalkScalar { log_stretch, window_steps, walk_scalars };

/// The proposal's distribution, as a view of the state's scalars. Its matrices are lower triangles,
/// or only diagonals where the dimensions are too many for a chain to learn correlations.
class RandomWalk {
 public:
  RandomWalk(std::vector<double>& scalars, Index size) : size_(size), dense_(size <= 100) {
    const Index cells = dense_ ? size * size : size;
    scalars.resize(walk_scalars + size + 3 * cells);
    scalars_ = scalars;
    mean_ = scalars_.subspan(walk_scalars, size);
    scatter_ = scalars_.subspan(walk_scalars + size, cells);
    covariance_ = scalars_.subspan(walk_scalars + size + cells, cells);
    root_ = scalars_.last(cells);
  }

  void start(std::span<const double> scales) {
    for (Index i = 0; i < size_; ++i) covariance_[at(i, i)] = scales[i] * scales[i];
    factorise();
  }

  /// 2.38 / sqrt(d) suits a Gaussian target (Roberts, Gelman and Gilks 1997).
  template <class T>
  void propose(State<T>& state) const {
    const double length = 2.38 * std::exp(scalars_[log_stretch]) / std::sqrt(size_);
    for (Index i = 0; i < size_; ++i) {
      double move = 0;
      for (Index j = first(i); j <= i; ++j) move += root_[at(i, j)] * state.extras[noise][j];
      state.extras[proposal][i] = static_cast<T>(state.position[i] + length * move);
    }
  }

  /// A Robbins-Monro step on the stretch, and Welford's update of the window's moments.
  template <class T>
  void learn(const AlignedVector<T>& position, double excess_acceptance) {
    const double count = ++scalars_[window_steps];
    scalars_[log_stretch] += 3 * std::pow(count, -0.6) * excess_acceptance;
    for (Index i = 0; i < size_; ++i) {
      const double deviation = position[i] - mean_[i];
      mean_[i] += deviation / count;
      for (Index j = first(i); j <= i; ++j) {
        scatter_[at(i, j)] += deviation * (position[j] - mean_[j]);
      }
    }
  }

  /// The old covariance counts as some draws of the window, and keeps the new one definite.
  void end_window() {
    const auto old_draws = static_cast<double>(10 + std::ssize(scatter_));
    const double old_weight = old_draws * std::exp(2 * scalars_[log_stretch]);
    for (std::size_t i = 0; i < scatter_.size(); ++i) {
      covariance_[i] =
          (scatter_[i] + old_weight * covariance_[i]) / (scalars_[window_steps] + old_draws);
    }
    factorise();
    std::ranges::fill(scatter_, 0);
    scalars_[log_stretch] = scalars_[window_steps] = 0;
  }

 private:
  [[nodiscard]] Index first(Index row) const { return dense_ ? 0 : row; }
  [[nodiscard]] Index at(Index row, Index column) const {
    return dense_ ? row * size_ + column : row;
  }

  /// Cholesky's, with a floor under each pivot against rounding.
  void factorise() {
    for (Index i = 0; i < size_; ++i) {
      for (Index j = first(i); j <= i; ++j) {
        double rest = covariance_[at(i, j)];
        for (Index k = first(i); k < j; ++k) rest -= root_[at(i, k)] * root_[at(j, k)];
        root_[at(i, j)] = j < i ? rest / root_[at(j, j)]
                                : std::sqrt(std::max(rest, 1e-12 * covariance_[at(i, i)]));
      }
    }
  }

  Index size_;
  bool dense_;
  std::span<double> scalars_;
  std::span<double> mean_;
  std::span<double> scatter_;
  std::span<double> covariance_;
  std::span<double> root_;
};

/// The last window leaves a tenth of warm-up for the stretch to settle.
bool ends_window(Index steps, Index warmup) {
  constexpr Index shortest = 50;
  Index end = warmup - warmup / 10;
  while (end > steps) end /= 2;
  return end == steps && steps >= shortest;
}

}  // namespace

template <class T>
void Metropolis::init(State<T>& state, const Target<T>& target) const {
  state.allocate(walk_extras);
  RandomWalk(state.scalars, state.size()).start(target.prior_scales());
}

template <class T>
Density Metropolis::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  Density& density = state.density;
  if (context.index == 0 || context.target_changed)
    density = target.gradient(state.position, context, {});

  RandomWalk walk(state.scalars, state.size());
  kernels::table<T>().normal(context.key, state.extras[noise].data(), state.size());
  walk.propose(state);
  const Density proposed = target.gradient(state.extras[proposal], context, {});
  const double probability = acceptance_probability(proposed.log_density - density.log_density);
  if (Random(context.key.bits()).uniform() < probability) {
    state.position.swap(state.extras[proposal]);
    density = proposed;
  }

  if (context.index < warmup) {
    walk.learn(state.position, probability - acceptance);
    if (ends_window(context.index + 1, warmup)) walk.end_window();
  } else {
    state.statistics.note_proposal(probability, density);
  }
  return density;
}

template void Metropolis::init(State<float>&, const Target<float>&) const;
template void Metropolis::init(State<double>&, const Target<double>&) const;
template Density Metropolis::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Metropolis::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
