#include "algorithms/user_sampler.h"

#include <algorithm>
#include <utility>

#include "algorithms/metropolis.h"
#include "core/fail.h"

namespace dubito {
namespace algorithms {
namespace {

void require_size(const Sampler& sampler, const char* what, std::size_t size, Index wanted) {
  if (std::cmp_equal(size, wanted)) return;
  fail("the sampler {} made a {} of {} elements, but the latent sites have {}.", sampler.name, what,
       size, wanted);
}

/// Lends the state to `work` in the form that a user sees.
template <class T, class Work>
void lend(const Sampler& sampler, State<T>& state, const Work& work) {
  SamplerState lent{.position = {state.position.begin(), state.position.end()},
                    .memory = std::move(state.scalars)};
  work(lent);
  require_size(sampler, "position", lent.position.size(), state.size());
  std::ranges::copy(lent.position, state.position.begin());
  state.scalars = std::move(lent.memory);
}

}  // namespace

template <class T>
void UserSampler::init(State<T>& state, const Target<T>& /*target*/) const {
  state.allocate(1);
  if (sampler.init) lend(sampler, state, sampler.init);
}

template <class T>
Density UserSampler::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  std::vector<Density> seen;
  const LogDensity log_density = [&](std::span<const double> position, std::span<double> gradient) {
    require_size(sampler, "position", position.size(), state.size());
    if (!gradient.empty()) {
      if (!sampler.uses_gradient) {
        fail("the sampler {} asked for a gradient, but its uses_gradient is false.", sampler.name);
      }
      require_size(sampler, "gradient", gradient.size(), state.size());
    }
    std::ranges::copy(position, state.extras[0].begin());
    const std::span<T> wanted = std::span(state.gradient).first(gradient.size());
    seen.push_back(target.gradient(state.extras[0], context, wanted));
    std::ranges::copy(wanted, gradient.begin());
    return seen.back().log_density;
  };
  Random random(context.key.bits());
  StepReport report;
  lend(sampler, state, [&](SamplerState& lent) {
    report = sampler.step(lent, {.log_density = log_density,
                                 .random = random,
                                 .index = context.index,
                                 .warmup = warmup,
                                 .target_changed = context.index == 0 || context.target_changed});
  });

  // A density that this step did not compute is an earlier one, whose likelihood was remembered.
  const auto computed = std::ranges::find(seen, report.log_density, &Density::log_density);
  if (computed != seen.end()) state.density = *computed;
  state.density.log_density = report.log_density;
  if (report.acceptance && context.index >= warmup) {
    state.statistics.note_proposal(*report.acceptance, state.density);
  }
  return state.density;
}

template void UserSampler::init(State<float>&, const Target<float>&) const;
template void UserSampler::init(State<double>&, const Target<double>&) const;
template Density UserSampler::step(State<float>&, Target<float>&, const StepContext&) const;
template Density UserSampler::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace algorithms

Sampler metropolis_hastings(Proposal proposal) {
  if (!proposal) fail("metropolis_hastings: the proposal is empty.");
  const auto step = [propose = std::move(proposal)](SamplerState& state, const SamplerStep& now) {
    if (now.target_changed) state.memory = {now.log_density(state.position, {})};
    double& current = state.memory[0];
    std::vector<double> position = state.position;
    const double correction = propose(position, now.random);
    const double proposed = now.log_density(position, {});
    const double acceptance = algorithms::acceptance_probability(proposed - current + correction);
    if (now.random.uniform() < acceptance) {
      state.position = std::move(position);
      current = proposed;
    }
    return StepReport{.log_density = current, .acceptance = acceptance};
  };
  return {.name = "metropolis-hastings", .step = step, .uses_gradient = false};
}

}  // namespace dubito
