#include "inference/chain.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/denormals.h"
#include "core/fail.h"

namespace dubito {

template <class T>
Chain<T>::Chain(const Problem<T>& problem, const Recipe& recipe, double rate, Key key, int threads)
    : problem_(problem),
      recipe_(recipe),
      algorithm_(recipe.algorithm(rate)),
      split_(chain_rows(recipe, problem.rows, key)),
      objective_(problem, std::ssize(split_.training), threads),
      batches_(split_.training, problem.batch, key.with("batches")),
      start_key_(key.with("start")),
      step_key_(key.with("steps")) {
  state_.position.resize(problem.size);
  for (const Segment& segment : problem.segments) start_segment(segment);
  std::visit([&](const auto& algorithm) { algorithm.init(state_, objective_); }, algorithm_);
}

template <class T>
Density Chain<T>::advance(const Pulse* pulse) {
  const FlushDenormals flush;
  const Key key = step_key_.with(step_);
  const Tick tick{.index = step_,
                  .batch = batches_.at(step_),
                  .key = key,
                  .measures = measures(key),
                  .pulse = pulse};
  const Density density = std::visit(
      [&](const auto& algorithm) { return algorithm.step(state_, objective_, tick); }, algorithm_);
  if (holds_sites()) {
    for (const Segment& segment : problem_.segments) {
      if (segment.parameter.start.held_in_warmup) start_segment(segment);
    }
  }
  ++step_;
  watch(density);
  return density;
}

template <class T>
std::span<const T> Chain<T>::draw() const {
  if (!std::ranges::all_of(state_.position, [](T x) { return std::isfinite(x); })) {
    diverge("a parameter is not finite");
  }
  if (steps_over_limit_ > 1) diverge("the loss exploded");
  return state_.position;
}

template <class T>
void Chain<T>::check_end() {
  const Tick tick{.index = step_, .batch = batches_.at(step_), .key = step_key_.with(step_)};
  const Density density = objective_.gradient(state_.position, tick, state_.gradient);
  if (!std::isfinite(density.log_density)) diverge("the loss is not finite");
}

// The gradient is not wanted, and the next step writes over it.
template <class T>
double Chain<T>::validation_score() {
  const Tick tick{.index = step_, .batch = split_.validation, .key = step_key_};
  return objective_.gradient(state_.position, tick, state_.gradient).log_likelihood;
}

// A Hamiltonian sampler caches its gradient, and must tune itself with every site free.
// Early stopping may keep a position from any step, which must have learnt every site.
template <class T>
bool Chain<T>::holds_sites() const {
  const auto caches = []<class Kind>(const Kind& /*algorithm*/) { return CachesDensity<Kind>; };
  return step_ < recipe_.warmup && !validates() && !std::visit(caches, algorithm_);
}

// At random, so as not to fall in step with the passes over the data.
template <class T>
bool Chain<T>::measures(Key key) const {
  constexpr Index most_readings = 1'000;
  constexpr Index least_interval = 20;
  const Index interval = std::max(least_interval, (recipe_.steps - recipe_.warmup) / most_readings);
  return step_ >= recipe_.warmup && number_below(interval, key) == 0;
}

template <class T>
void Chain<T>::start_segment(const Segment& segment) {
  const Start& start = segment.parameter.start;
  T* values = segment.in(state_.position).data();
  const kernels::Table<T>& table = kernels::table<T>();
  table.normal(start_key_.with(segment.parameter.name), values, segment.size);
  table.affine(values, static_cast<T>(start.spread), static_cast<T>(start.mean), values,
               segment.size);
}

// A chain can explode without reaching NaN. A sound one never stays far above its first loss: at
// temperature T, each parameter adds about T/2 to the loss of all the rows.
template <class T>
void Chain<T>::watch(const Density& density) {
  constexpr double margin = 100;
  constexpr Index patience = 20;
  const double loss = -density.log_density / objective_.rows();
  if (!std::isfinite(loss) && step_ == 1) {
    fail(
        "the model's log density is {} where its sites start. Check the range of the data, that "
        "gather's indices count from 0, the arguments of log and sqrt, and each site's Start.",
        std::isnan(loss) ? "NaN" : "infinite");
  }
  if (!std::isfinite(loss)) diverge(fmt::format("the loss is {}", std::abs(loss)));
  if (step_ == 1) {
    const double heat = std::max(recipe_.temperature, 1.0) * static_cast<double>(problem_.size);
    loss_limit_ = loss + margin * (1 + std::abs(loss) + heat / objective_.rows());
  }
  steps_over_limit_ = loss > loss_limit_ ? steps_over_limit_ + 1 : 0;
  if (steps_over_limit_ >= patience) diverge(fmt::format("the loss exploded to {:.3g}", loss));
}

template <class T>
void Chain<T>::diverge(const std::string& symptom) const {
  const Segment* worst = problem_.segments.data();
  double furthest = 0;
  for (const Segment& segment : problem_.segments) {
    for (const T x : segment.in(state_.position)) {
      const double distance = std::isfinite(x) ? std::abs(x) / segment.parameter.prior_scale
                                               : std::numeric_limits<double>::infinity();
      if (distance > furthest) worst = &segment;
      furthest = std::max(furthest, distance);
    }
  }
  throw InferenceError(fmt::format("diverged at step {}: {}, with \"{}\" furthest out", step_,
                                   symptom, worst->parameter.name));
}

template class Chain<float>;
template class Chain<double>;

}  // namespace dubito
