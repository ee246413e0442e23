#include "algorithms/microcanonical/mclmc.h"

#include <algorithm>
#include <cmath>

#include "algorithms/adam.h"
#include "algorithms/microcanonical/isokinetic.h"
#include "dubito/sampler.h"

namespace dubito::algorithms {
namespace {

/// Adam on a few random batches, which together cost one gradient of all the rows.
template <class T>
Density pass_of_adam(Index passes, State<T>& state, Target<T>& target, const StepContext& context) {
  const Index rows = std::ssize(context.batch);
  const Index batches = std::clamp<Index>(rows / 32, 1, 32);
  const Adam adam{0.01, {.kind = Schedule::Kind::cosine, .cycle = passes * batches}};
  Random random(context.key.bits());
  std::vector<Index> batch(rows / batches);
  Density density;
  for (Index i = 0; i < batches; ++i) {
    for (Index& row : batch) row = context.batch[random() % rows];
    density = adam.step(
        state, target,
        {.index = context.index * batches + i, .batch = batch, .key = context.key.with(i)});
  }
  return density;
}

}  // namespace

template <class T>
void Mclmc::init(State<T>& state, const Target<T>& target) const {
  using Motion = Isokinetic<T>;
  state.allocate(Motion::extra_count);
  state.scalars.assign(Motion::scalar_count, 0);
  std::ranges::copy(target.prior_scales(), state.extras[Motion::scales].begin());
}

template <class T>
Density Mclmc::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  using Motion = Isokinetic<T>;
  if (context.index < ensemble_steps) return pass_of_adam(ensemble_steps, state, target, context);
  Motion motion(state);
  const Index count = context.index - ensemble_steps + 1;
  if (count == 1 || context.target_changed) {
    state.density = target.gradient(state.position, context, state.gradient);
    if (!std::isfinite(state.density.log_density)) return state.density;
  }
  if (count == 1) motion.start(context.key.with("start"));

  const Density before = state.density;
  const double error = motion.move(target, context);
  const auto elements = static_cast<double>(state.size());
  const double progress = static_cast<double>(count) / static_cast<double>(warmup - ensemble_steps);
  // On the way in from a far start, the error need only be small beside the gain. No step is so
  // short as to beat the rounding.
  const double gain = progress < 0.5 ? state.density.log_density - before.log_density : 0;
  const double allowed = elements * energy_error + std::pow(0.1 * std::max(gain, 0.0), 2) +
                         std::pow(4 * before.rounding, 2);
  const bool diverged = !(error * error < 1e4 * std::max(allowed, 1.0));
  if (diverged) motion.undo(before, context.key.with("undo"));

  if (context.index < warmup) {
    // Robbins and Monro's search for a mean square of 1, whose steps shrink as warm-up ends.
    const double excess = diverged ? 10 : std::min(error * error / allowed - 1, 10.0);
    const double pace =
        std::max(std::min(0.1, 2 / static_cast<double>(count)), 0.03 * (1 - progress));
    state.scalars[Motion::step_size] *= std::exp(-pace * excess);
    motion.observe(count);
    // The scales hold still at the end, so that the step can settle.
    if (count % 10 == 0 && progress < 0.8) motion.rescale();
  } else {
    // A network's posterior goes on sharpening, and a step that has grown too long would stall it.
    if (diverged) state.scalars[Motion::step_size] *= 0.9;
    SamplerStatistics& statistics = state.statistics;
    ++statistics.unadjusted_steps;
    statistics.divergences += diverged ? 1 : 0;
    statistics.energy_error += diverged ? 0 : error * error / elements;
  }
  return state.density;
}

template void Mclmc::init(State<float>&, const Target<float>&) const;
template void Mclmc::init(State<double>&, const Target<double>&) const;
template Density Mclmc::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Mclmc::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
