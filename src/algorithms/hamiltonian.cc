// The trajectories of Hmc and Nuts.

#include "algorithms/hamiltonian.h"

#include <algorithm>
#include <array>
#include <utility>

#include "algorithms/dynamics.h"

namespace dubito::algorithms {
namespace {

double acceptance_of(double log_weight) { return std::exp(std::min(log_weight, 0.0)); }

/// log(exp(a) + exp(b)), of which one may be -infinity.
double log_add(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

/// The momenta of a stretch of the trajectory: at its ends, in the order it grew, and summed.
template <class T>
struct Stretch {
  std::vector<T> first;
  std::vector<T> last;
  std::vector<T> sum;

  void start_at(const PhasePoint<T>& point) { first = last = sum = point.momentum; }

  /// Absorbs the stretch that follows, and says whether the two still go straight: the momentum
  /// at each end must point along the sum. The same is asked of each with one point of the other,
  /// which catches a turn that falls between them.
  bool join(Stretch& next) {
    std::array<double, 6> products{};
    for (std::size_t i = 0; i < sum.size(); ++i) {
      const double both = sum[i] + next.sum[i];
      const double earlier = sum[i] + next.first[i];
      const double later = last[i] + next.sum[i];
      products[0] += both * first[i];
      products[1] += both * next.last[i];
      products[2] += earlier * first[i];
      products[3] += earlier * next.first[i];
      products[4] += later * last[i];
      products[5] += later * next.last[i];
      sum[i] = static_cast<T>(both);
    }
    last.swap(next.last);
    return std::ranges::min(products) > 0;
  }
};

/// A trajectory that doubles, forwards or backwards at random, until it turns back.
template <class T>
class Tree {
 public:
  Tree(const Dynamics<T>& dynamics, Index depth, Key key)
      : dynamics_(dynamics), key_(key), halves_(depth) {}

  Transition move(PhasePoint<T>& point, double step) && {
    PhasePoint<T> head = point;
    PhasePoint<T> tail = point;
    Stretch<T> whole;
    Stretch<T> added;
    whole.start_at(point);
    double log_weight = 0;
    bool straight = true;
    for (std::size_t depth = 0; straight && depth < halves_.size(); ++depth) {
      if (next_uniform() < 0.5) {
        step = -step;
        std::swap(head, tail);
        whole.first.swap(whole.last);
      }
      added_log_weight_ = Dynamics<T>::diverged;
      straight = grow(head, step, depth, added);
      if (!straight) break;
      // Favouring the new half leaves the target as it is, and moves further.
      if (next_uniform() < acceptance_of(added_log_weight_ - log_weight)) std::swap(point, chosen_);
      log_weight = log_add(log_weight, added_log_weight_);
      straight = whole.join(added);
    }
    return {.acceptance = acceptance_ / leaves_, .diverged = diverged_, .depth_limited = straight};
  }

 private:
  double next_uniform() { return key_.with(uniforms_++).uniform(); }

  /// Takes 2^depth steps. False if any part of them turns back or diverges.
  bool grow(PhasePoint<T>& head, double step, std::size_t depth, Stretch<T>& stretch) {
    if (depth > 0) {
      Stretch<T>& second = halves_[depth - 1];
      return grow(head, step, depth - 1, stretch) && grow(head, step, depth - 1, second) &&
             stretch.join(second);
    }
    const double log_weight = dynamics_.leapfrog(head, step);
    ++leaves_;
    acceptance_ += acceptance_of(log_weight);
    diverged_ = log_weight == Dynamics<T>::diverged;
    if (diverged_) return false;
    added_log_weight_ = log_add(added_log_weight_, log_weight);
    if (next_uniform() < acceptance_of(log_weight - added_log_weight_)) chosen_ = head;
    stretch.start_at(head);
    return true;
  }

  const Dynamics<T>& dynamics_;
  Key key_;
  Index uniforms_ = 0;
  std::vector<Stretch<T>> halves_;  ///< Room for a second half at each depth.
  PhasePoint<T> chosen_;            ///< From the half being added, in proportion to the weights.
  double added_log_weight_ = 0;
  double leaves_ = 0;
  double acceptance_ = 0;
  bool diverged_ = false;
};

/// Moves the start out of a mode that holds next to no mass. Short runs set out from it and from
/// points around it: a few if they all end at one level of log density, and else many. The first to
/// end near the best is taken, not the best, so that chains still find rival modes and disagree.
template <class Sampler, class T>
void scout(Sampler sampler, State<T>& state, Target<T>& target, const StepContext& context) {
  constexpr Index most_runs = 16;
  constexpr Index enough = 6;
  constexpr Index judged = 5;
  const Index steps = sampler.adaptation.warmup / 40;
  if (!std::exchange(sampler.adaptation.scouts, false) || context.index > 0 || steps <= judged)
    return;
  // Within one mode the log density has a standard deviation of sqrt(size / 2).
  const double margin = 5 + 2 * std::sqrt(static_cast<double>(state.size()));
  std::vector<std::pair<double, AlignedVector<T>>> ends;
  double best = Dynamics<T>::diverged;
  const auto is_good = [&](const auto& end) { return end.first > best - margin; };
  for (Index run = 0; run < most_runs; ++run) {
    if (std::ssize(ends) >= enough && std::ranges::all_of(ends, is_good)) break;
    const Key key = context.key.with("scout").with(run);
    State<T> own = state;
    if (run > 0) {
      kernels::table<T>().normal(key.with("start"), own.position.data(), own.size());
      for (Index i = 0; i < own.size(); ++i) own.position[i] += state.position[i];
    }
    double level = 0;
    StepContext step = context;
    for (step.index = 0; step.index < steps && std::isfinite(level); ++step.index) {
      step.key = key.with(step.index);
      const double log_density = sampler.step(own, target, step).log_density;
      if (step.index >= steps - judged || !std::isfinite(log_density))
        level += log_density / judged;
    }
    if (!std::isfinite(level)) continue;
    best = std::max(best, level);
    ends.emplace_back(level, std::move(own.position));
  }
  // Others hold pointers into the position.
  if (const auto first = std::ranges::find_if(ends, is_good); first != ends.end())
    std::ranges::copy(first->second, state.position.begin());
}

}  // namespace

template <class T>
void Hmc::init(State<T>& state, const Target<T>& target) const {
  init_hamiltonian(adaptation, state, target);
}

template <class T>
Density Hmc::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  scout(*this, state, target, context);
  const auto move = [&](PhasePoint<T>& point, const Dynamics<T>& dynamics, double size) {
    const double choices = 2 * static_cast<double>(leapfrogs) - 1;
    const auto length = 1 + static_cast<Index>(choices * context.key.with("length").uniform());
    PhasePoint<T> end = point;
    double log_weight = 0;
    for (Index i = 0; i < length; ++i) {
      log_weight = dynamics.leapfrog(end, size);
      if (log_weight == Dynamics<T>::diverged) return Transition{.diverged = true};
    }
    const double acceptance = acceptance_of(log_weight);
    if (context.key.with("accept").uniform() < acceptance) point = std::move(end);
    return Transition{.acceptance = acceptance};
  };
  return step_hamiltonian<T>(adaptation, state, target, context, move);
}

template <class T>
void Nuts::init(State<T>& state, const Target<T>& target) const {
  init_hamiltonian(adaptation, state, target);
}

template <class T>
Density Nuts::step(State<T>& state, Target<T>& target, const StepContext& context) const {
  scout(*this, state, target, context);
  // A dense mass is learnt from gradients, and does not need the first draws to go far.
  constexpr Index early_depth = 5;
  const bool early = adaptation.dense && context.index < adaptation.warmup / 6;
  const auto move = [&](PhasePoint<T>& point, const Dynamics<T>& dynamics, double size) {
    return Tree<T>(dynamics, early ? std::min(depth, early_depth) : depth, context.key.with("tree"))
        .move(point, size);
  };
  return step_hamiltonian<T>(adaptation, state, target, context, move);
}

template void Hmc::init(State<float>&, const Target<float>&) const;
template void Hmc::init(State<double>&, const Target<double>&) const;
template Density Hmc::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Hmc::step(State<double>&, Target<double>&, const StepContext&) const;
template void Nuts::init(State<float>&, const Target<float>&) const;
template void Nuts::init(State<double>&, const Target<double>&) const;
template Density Nuts::step(State<float>&, Target<float>&, const StepContext&) const;
template Density Nuts::step(State<double>&, Target<double>&, const StepContext&) const;

}  // namespace dubito::algorithms
