#pragma once

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/aligned.h"
#include "core/key.h"
#include "dubito/tensor.h"

/// An algorithm is a struct of options with `init` and `step`, which keep all that changes in a
/// State. It climbs or samples a Target, and never sees a graph.
namespace dubito {

namespace hlo {
struct Update;
}

/// An estimate from one batch.
struct Density {
  double log_density = 0;     ///< For all the rows.
  double log_likelihood = 0;  ///< The mean for one row.
  double rounding = 0;        ///< About the error that the precision leaves in log_density.
};

/// Called between the gradients of a step that takes many. It may throw to end the chain.
using GradientCallback = std::function<void(const Density&)>;

/// What the driver hands to one step.
struct StepContext {
  Index index = 0;
  std::span<const Index> batch{};
  Key key{};
  bool measures = false;  ///< A sampler should take its temperature, if the step samples.
  const GradientCallback* on_gradient = nullptr;
  bool target_changed = false;  ///< Or the position was moved, so a cached density is stale.
};

/// A log density of one flat vector.
template <class T>
class Target {
 public:
  virtual ~Target() = default;

  /// Estimates the density and its gradient from the step's batch, already scaled by N/n.
  /// `gradient` is empty if it is not wanted.
  virtual Density gradient(std::span<const T> position, const StepContext& context,
                           std::span<T> gradient) = 0;

  /// Each row's own term of the log density. Only a target with per-row latents is asked.
  virtual void row_densities(std::span<const T> /*position*/, const StepContext& /*context*/,
                             std::span<double> /*densities*/) {}

  /// N, and at least 1. Rates apply to the mean loss of a row, so that one suits any N.
  [[nodiscard]] virtual double rows() const = 0;

  /// For each element of the position, about how far the prior lets it go.
  [[nodiscard]] virtual std::vector<double> prior_scales() const = 0;

  /// Those of the parameters that lie end to end in the position, if it is made of any.
  [[nodiscard]] virtual std::vector<Shape> shapes() const { return {}; }
};

/// What a sampler has noticed about itself since warm-up.
struct SamplerStatistics {
  // Each temperature is T on average if the chain is in equilibrium.
  std::vector<double> kinetic;          ///< From the momentum's mean square.
  std::vector<double> configurational;  ///< The mean of -theta * grad log p.

  Index trajectories = 0;
  Index divergences = 0;
  Index depth_limited = 0;
  double acceptance = 0;  ///< Summed over the trajectories, or the proposals.
  double rounding = 0;    ///< The largest of any draw's density.
  Index proposals = 0;    ///< Those that are not trajectories.

  // Of a sampler that corrects no error.
  Index unadjusted_steps = 0;
  double energy_error = 0;  ///< Its square for each parameter, summed over those steps.

  // Of each trajectory.
  std::vector<double> log_densities;
  std::vector<double> energies;
  std::vector<double> acceptances;
  std::vector<double> diverged;  ///< 1 or 0.

  void note_proposal(double probability, const Density& density) {
    ++proposals;
    acceptance += probability;
    rounding = std::max(rounding, density.rounding);
  }
};

template <class T>
struct State {
  AlignedVector<T> position;
  AlignedVector<T> gradient;
  std::vector<AlignedVector<T>> extras;  ///< The algorithm's own, each as long as the position.
  std::vector<double> scalars;           ///< The algorithm's own.
  Density density;                       ///< At the position, if the algorithm caches it here.
  SamplerStatistics statistics;

  [[nodiscard]] Index size() const { return std::ssize(position); }

  /// Makes the gradient and `count` extras, all zero.
  void allocate(std::size_t count) {
    gradient.assign(position.size(), 0);
    extras.assign(count, gradient);
  }
};

/// The bytes that an algorithm takes in one chain.
struct MemoryNeed {
  double state = 0;  ///< In its State.
  double step = 0;   ///< Besides, during a step.
};

struct PositionSize {
  double elements = 0;
  double bytes = 0;

  /// So many vectors as long as the position.
  [[nodiscard]] MemoryNeed vectors(double state, double step = 0) const {
    return {state * bytes, step * bytes};
  }
};

/// A step that takes one gradient and decides nothing, so that a device can take many in one call.
/// An algorithm that has one returns it from `lowered`.
struct LoweredStep {
  /// Those of one step, for a target of so many rows. They alone may depend on the rate.
  std::function<std::vector<double>(const StepContext&, double rows)> coefficients;

  std::function<void(hlo::Update&)> update;

  /// Takes the update's reading.
  std::function<void(double reading, const StepContext&, SamplerStatistics&)> record{};
};

/// Any struct that has these three functions, the last two as templates on the precision.
class Algorithm {
 public:
  template <class Kind>
  Algorithm(const Kind& kind)  // NOLINT(google-explicit-constructor)
      : caches_density_(requires { Kind::caches_density; }),
        resizes_scalars_(requires { Kind::resizes_scalars; }),
        memory_need_([kind](PositionSize size) { return kind.memory_need(size); }),
        functions_(functions_of<float>(kind), functions_of<double>(kind)) {
    if constexpr (requires { kind.lowered(); }) lowered_ = kind.lowered();
  }

  [[nodiscard]] const std::optional<LoweredStep>& lowered() const { return lowered_; }

  [[nodiscard]] MemoryNeed memory_need(Index elements, Index element_bytes) const {
    const auto count = static_cast<double>(elements);
    return memory_need_({count, count * static_cast<double>(element_bytes)});
  }

  template <class T>
  void init(State<T>& state, const Target<T>& target) const {
    std::get<Functions<T>>(functions_).init(state, target);
  }

  template <class T>
  Density step(State<T>& state, Target<T>& target, const StepContext& context) const {
    return std::get<Functions<T>>(functions_).step(state, target, context);
  }

  // A struct declares a constant of either name to say so.

  /// It carries its density from one step to the next. Nothing else may then move its position
  /// without setting StepContext::target_changed.
  [[nodiscard]] bool caches_density() const { return caches_density_; }
  [[nodiscard]] bool resizes_scalars() const { return resizes_scalars_; }

 private:
  template <class T>
  struct Functions {
    std::function<void(State<T>&, const Target<T>&)> init;
    std::function<Density(State<T>&, Target<T>&, const StepContext&)> step;
  };

  template <class T, class Kind>
  static Functions<T> functions_of(const Kind& kind) {
    return {std::bind_front(&Kind::template init<T>, kind),
            std::bind_front(&Kind::template step<T>, kind)};
  }

  bool caches_density_;
  bool resizes_scalars_;
  std::function<MemoryNeed(PositionSize)> memory_need_;
  std::tuple<Functions<float>, Functions<double>> functions_;
  std::optional<LoweredStep> lowered_;
};

}  // namespace dubito
