// The state of a Hamiltonian chain, and its adaptation.

#include "algorithms/dynamics.h"

#include <algorithm>

#include "algorithms/spectrum.h"
#include "dubito/sampler.h"

namespace dubito::algorithms {
namespace {

/// The state's extras. A spread is a sum of squared deviations in the current window.
/// Under a dense mass, room for one direction in each dimension follows.
enum Extra { scales, position_mean, position_spread, gradient_mean, gradient_spread, extra_count };

enum Scalar {
  log_density,
  log_likelihood,
  step_size,
  log_step_anchor,  ///< mu, in Hoffman and Gelman's algorithm 5.
  log_step_mean,    ///< log of epsilon bar
  shortfall,        ///< H bar
  tuning_steps,     ///< m
  axis_count,
  scalar_count,
};

/// What a dense mass keeps after those scalars.
struct DenseParts {
  std::span<double> stretches;
  std::span<double> position_products;  ///< Of deviations in the current window, summed.
  std::span<double> gradient_products;

  static Index count(Index size) { return size + 2 * size * size; }

  DenseParts(std::span<double> scalars, Index size)
      : stretches(scalars.subspan(scalar_count, size)),
        position_products(scalars.subspan(scalar_count + size, size * size)),
        gradient_products(scalars.last(size * size)) {}
};

template <class T>
Metric<T> metric_of(const State<T>& state) {
  const auto axes = static_cast<std::size_t>(state.scalars[axis_count]);
  return {.scales = state.extras[scales],
          .directions = std::span(state.extras).subspan(extra_count, axes),
          .stretches = std::span(state.scalars).subspan(scalar_count, axes)};
}

struct Window {
  Index begin = 0;
  Index end = 0;
};

/// The window of mass adaptation that holds `step`, if any. Before the first the chain finds the
/// typical set, and after the last the step size settles. A warm-up of 1,000 has Stan's windows.
/// A dense mass starts sooner: until the first estimate, a correlated target takes the longest
/// trajectories of the whole run.
std::optional<Window> window_at(Index step, const Adaptation& adaptation) {
  constexpr Index shortest_warmup = 20;
  const Index warmup = adaptation.warmup;
  const Index last = warmup - std::min<Index>(50, warmup / 4);
  Index begin = std::min<Index>(adaptation.dense ? 10 : 75, warmup * 15 / 100);
  if (warmup < shortest_warmup || step < begin || step >= last) return std::nullopt;
  const Index first_length = adaptation.dense ? 10 : std::clamp<Index>(warmup / 10, 10, 25);
  for (Index length = first_length;; begin += length, length *= 2) {
    const Index end = begin + 3 * length > last ? last : begin + length;
    if (step < end) return Window{begin, end};
  }
}

/// Welford's update for the count-th value. The first resets the window.
template <class T>
void accumulate(const AlignedVector<T>& values, Index count, AlignedVector<T>& mean,
                AlignedVector<T>& spread) {
  if (count == 1) {
    mean = values;
    std::ranges::fill(spread, 0);
    return;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const T deviation = values[i] - mean[i];
    mean[i] += deviation / static_cast<T>(count);
    spread[i] += deviation * (values[i] - mean[i]);
  }
}

/// The same for products of deviations, given the mean that includes the count-th value.
template <class T>
void accumulate_products(const AlignedVector<T>& values, Index count, const AlignedVector<T>& mean,
                         std::span<double> products) {
  if (count == 1) {
    std::ranges::fill(products, 0);
    return;
  }
  const double weight = static_cast<double>(count) / static_cast<double>(count - 1);
  const std::size_t size = values.size();
  for (std::size_t i = 0; i < size; ++i) {
    const double deviation = weight * (double{values[i]} - mean[i]);
    for (std::size_t j = 0; j < size; ++j) {
      products[i * size + j] += deviation * (double{values[j]} - mean[j]);
    }
  }
}

/// Finds what correlation is left once the scales are taken out.
template <class T>
void update_axes(State<T>& state, Index count) {
  const Index size = state.size();
  state.scalars[axis_count] = 0;
  if (count <= size + 1) return;
  const DenseParts parts(state.scalars, size);
  for (Index i = 0; i < size * size; ++i) {
    const double unit = double{state.extras[scales][i / size]} * state.extras[scales][i % size];
    parts.position_products[i] /= unit * static_cast<double>(count);
    parts.gradient_products[i] *= unit / static_cast<double>(count);
  }
  const auto axes = principal_axes(parts.position_products, parts.gradient_products, size);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    state.extras[extra_count + i].assign(axes[i].direction.begin(), axes[i].direction.end());
    parts.stretches[i] = axes[i].scale;
  }
  state.scalars[axis_count] = static_cast<double>(axes.size());
}

/// scale^2 = sd(position) / sd(gradient). For independent Gaussians that is the variance, even
/// from a window too short to cross them, where the position's own variance is far too small. The
/// old scale counts as five draws, on the log scale so that no units are assumed.
template <class T>
void update_scales(State<T>& state, Index count) {
  const double weight = static_cast<double>(count) / static_cast<double>(count + 5);
  auto& extras = state.extras;
  for (Index i = 0; i < state.size(); ++i) {
    const double ratio = double{extras[position_spread][i]} / extras[gradient_spread][i];
    if (!std::isnormal(ratio) || ratio < 0) continue;
    extras[scales][i] =
        static_cast<T>(std::pow(ratio, weight / 4) * std::pow(extras[scales][i], 1 - weight));
  }
}

void restart_tuning(std::vector<double>& scalars, double step) {
  scalars[step_size] = step;
  scalars[log_step_anchor] = std::log(10 * step);
  scalars[log_step_mean] = std::log(step);
  scalars[shortfall] = scalars[tuning_steps] = 0;
}

/// Dual averaging, with the paper's gamma = 0.05, t0 = 10 and kappa = 0.75.
void tune_step(std::vector<double>& scalars, double acceptance_shortfall) {
  const double count = ++scalars[tuning_steps];
  scalars[shortfall] += (acceptance_shortfall - scalars[shortfall]) / (count + 10);
  const double log_step = scalars[log_step_anchor] - std::sqrt(count) / 0.05 * scalars[shortfall];
  scalars[log_step_mean] += std::pow(count, -0.75) * (log_step - scalars[log_step_mean]);
  scalars[step_size] = std::exp(log_step);
}

template <class T>
PhasePoint<T> point_of(const State<T>& state) {
  return {.position = {state.position.begin(), state.position.end()},
          .gradient = {state.gradient.begin(), state.gradient.end()},
          .momentum = {},
          .density = {.log_density = state.scalars[log_density],
                      .log_likelihood = state.scalars[log_likelihood]}};
}

template <class T>
void remember(const Density& density, State<T>& state) {
  state.scalars[log_density] = density.log_density;
  state.scalars[log_likelihood] = density.log_likelihood;
}

/// The longest step, within a factor of 2, that one leapfrog survives with probability 0.8.
template <class T>
double search_step(const State<T>& state, Target<T>& target, const StepContext& context,
                   double step) {
  constexpr int most_tries = 60;
  PhasePoint<T> start = point_of(state);
  const Dynamics<T> dynamics(start, context.key.with("search"), metric_of(state), target, context);
  const auto survives = [&](double size) {
    PhasePoint<T> point = start;
    return dynamics.leapfrog(point, size) > std::log(0.8);
  };
  int tries = 0;
  if (survives(step)) {
    while (++tries < most_tries && survives(2 * step)) step *= 2;
    return step;
  }
  while (++tries < most_tries && !survives(step / 2)) step /= 2;
  return step / 2;
}

template <class T>
void adapt(const Adaptation& adaptation, double acceptance, State<T>& state, Target<T>& target,
           const StepContext& context) {
  std::vector<double>& scalars = state.scalars;
  tune_step(scalars, adaptation.acceptance - acceptance);
  if (const std::optional<Window> window = window_at(context.index, adaptation)) {
    const Index count = context.index + 1 - window->begin;
    accumulate(state.position, count, state.extras[position_mean], state.extras[position_spread]);
    accumulate(state.gradient, count, state.extras[gradient_mean], state.extras[gradient_spread]);
    if (adaptation.dense) {
      const DenseParts parts(scalars, state.size());
      accumulate_products(state.position, count, state.extras[position_mean],
                          parts.position_products);
      accumulate_products(state.gradient, count, state.extras[gradient_mean],
                          parts.gradient_products);
    }
    if (context.index + 1 == window->end) {
      update_scales(state, count);
      if (adaptation.dense) update_axes(state, count);
      restart_tuning(scalars, search_step(state, target, context, scalars[step_size]));
    }
  }
  if (context.index + 1 == adaptation.warmup) scalars[step_size] = std::exp(scalars[log_step_mean]);
}

/// Where the data rules the start out, as when a bound is latent, it tries points ever further off.
template <class T>
Density find_support(Density density, State<T>& state, Target<T>& target,
                     const StepContext& context) {
  constexpr int most_tries = 100;
  if (std::isfinite(density.log_density)) return density;
  const AlignedVector<T> start = state.position;
  Random random(context.key.with("support").bits());
  for (int tries = 0; tries < most_tries && !std::isfinite(density.log_density); ++tries) {
    const double spread = std::exp2(tries / 20.0);
    for (Index i = 0; i < state.size(); ++i)
      state.position[i] = start[i] + static_cast<T>(spread * random.normal());
    density = target.gradient(state.position, context, state.gradient);
  }
  return density;
}

}  // namespace

template <class T>
void init_hamiltonian(const Adaptation& adaptation, State<T>& state, const Target<T>& target) {
  const Index most_axes = adaptation.dense ? state.size() : 0;
  state.allocate(extra_count + most_axes);
  state.scalars.assign(scalar_count + DenseParts::count(most_axes), 0);
  const std::vector<double> prior_scales = target.prior_scales();
  state.extras[scales].assign(prior_scales.begin(), prior_scales.end());
}

template <class T>
Density step_hamiltonian(const Adaptation& adaptation, State<T>& state, Target<T>& target,
                         const StepContext& context, const Move<T>& move) {
  if (context.index == 0 || context.target_changed) {
    Density fresh = target.gradient(state.position, context, state.gradient);
    if (context.index == 0) fresh = find_support(fresh, state, target, context);
    if (!std::isfinite(fresh.log_density)) return fresh;
    remember(fresh, state);
  }
  if (context.index == 0) {
    restart_tuning(state.scalars, adaptation.first_step ? *adaptation.first_step
                                                        : search_step(state, target, context, 1));
  }
  PhasePoint<T> point = point_of(state);
  const Dynamics<T> dynamics(point, context.key, metric_of(state), target, context);
  const Transition transition = move(point, dynamics, state.scalars[step_size]);
  std::ranges::copy(point.position, state.position.begin());
  std::ranges::copy(point.gradient, state.gradient.begin());
  remember(point.density, state);

  if (context.index < adaptation.warmup) {
    adapt(adaptation, transition.acceptance, state, target, context);
  } else {
    SamplerStatistics& statistics = state.statistics;
    ++statistics.trajectories;
    statistics.acceptance += transition.acceptance;
    statistics.divergences += transition.diverged ? 1 : 0;
    statistics.depth_limited += transition.depth_limited ? 1 : 0;
    statistics.rounding = std::max(statistics.rounding, point.density.rounding);
    statistics.log_densities.push_back(point.density.log_density);
    statistics.energies.push_back(point.energy());
    statistics.acceptances.push_back(transition.acceptance);
    statistics.diverged.push_back(transition.diverged ? 1 : 0);
  }
  return point.density;
}

template void init_hamiltonian(const Adaptation&, State<float>&, const Target<float>&);
template void init_hamiltonian(const Adaptation&, State<double>&, const Target<double>&);
template Density step_hamiltonian(const Adaptation&, State<float>&, Target<float>&,
                                  const StepContext&, const Move<float>&);
template Density step_hamiltonian(const Adaptation&, State<double>&, Target<double>&,
                                  const StepContext&, const Move<double>&);

}  // namespace dubito::algorithms
