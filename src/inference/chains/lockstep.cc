#include "inference/chains/lockstep.h"

#include <algorithm>
#include <chrono>

#include "core/system/stop_request.h"
#include "graph/leaves.h"
#include "stablehlo/arrays.h"
#include "stablehlo/update.h"

namespace dubito {
namespace {

template <class T>
AlignedVector<T>& vector_of(State<T>& state, Index vector) {
  return vector == 0 ? state.position : state.extras[vector - 1];
}

/// Which elements of the position are held at their start in warm-up.
hlo::Array held_elements(hlo::Builder& builder, std::span<const Segment> segments) {
  hlo::Arrays parts;
  for (const Segment& segment : segments) {
    parts.push_back(full(builder, hlo::Dtype::boolean, {segment.size},
                         segment.parameter.start.held_in_warmup ? 1 : 0));
  }
  return concatenate(parts, 0);
}

}  // namespace

template <class T>
Lockstep<T>::Lockstep(std::vector<Updater<T>*> updaters)
    : updaters_(std::move(updaters)),
      first_(**std::ranges::find_if(updaters_, [](auto* updater) { return updater != nullptr; })),
      stepper_(first_.problem_.compiled->stepper(rule(), std::ssize(updaters_))),
      all_(updaters_.size() * first_.problem_.size) {
  for (Updater<T>* updater : updaters_) {
    if (updater == nullptr) continue;
    updater->before_transfer_ = [this](bool restores) {
      fetch_extras();
      host_is_newer_ = host_is_newer_ || restores;
    };
  }
}

template <class T>
Lockstep<T>::~Lockstep() {
  for (Updater<T>* updater : updaters_) {
    if (updater != nullptr) updater->before_transfer_ = nullptr;
  }
}

// One more coefficient than the algorithm's says whether sites are held.
template <class T>
StepRule Lockstep<T>::rule() const {
  const std::vector<Segment>& segments = first_.problem_.segments;
  const LoweredStep& lowered = *first_.algorithm_.lowered();
  const auto update = [&](hlo::Update& state) {
    const hlo::Array before = state.position;
    state.shapes = first_.target_->shapes();
    lowered.update(state);
    const hlo::Array holds = state.coefficients.back() > 0;
    state.position =
        select(holds & held_elements(*holds.builder, segments), before, state.position);
  };
  StepRule rule{.parameters = {},
                .row_weight = LogJoint::row_weight,
                .extras = std::ssize(first_.state_.extras),
                .coefficients = std::ssize(lowered.coefficients({}, 1)) + 1,
                .update = update};
  for (const Segment& segment : segments)
    rule.parameters.push_back(variable(segment.parameter.name, {segment.parameter.shape}));
  return rule;
}

template <class T>
StepOrder Lockstep<T>::order(Updater<T>& updater, Index step) {
  const std::span<const Index> rows = updater.batches_.at(step);
  const double all_rows = updater.target_->rows();
  std::vector<double> coefficients =
      updater.algorithm_.lowered()->coefficients({.index = step, .batch = rows}, all_rows);
  coefficients.push_back(updater.holds_sites(step) ? 1 : 0);
  return {.rows = {rows.begin(), rows.end()},
          .key = updater.step_key_.with(step),
          .row_weight = row_weight(all_rows, std::ssize(rows)),
          .coefficients = std::move(coefficients)};
}

template <class T>
void Lockstep<T>::run_ahead(std::span<const Index> steps) {
  constexpr std::chrono::milliseconds brief_call(100);
  const Index longest = std::ranges::max(steps);
  if (longest == 0) return;
  if (std::exchange(host_is_newer_, false)) {
    for (Index vector = 0; vector <= std::ssize(first_.state_.extras); ++vector) send(vector);
  }
  std::vector<std::vector<StepOrder>> orders(updaters_.size());
  for (std::size_t i = 0; i < orders.size(); ++i) {
    for (Index k = 0; k < steps[i]; ++k)
      orders[i].push_back(order(*updaters_[i], updaters_[i]->step_ + k));
  }
  const Clock::time_point start = Clock::now();
  const std::vector<std::vector<StepResult>> results = stepper_->run(orders);
  if (longest == most_steps_ && Clock::now() - start < brief_call)
    most_steps_ = std::min(2 * most_steps_, stepper_->most_steps());
  has_extras_ = false;
  fetch(0);
  for (std::size_t i = 0; i < orders.size(); ++i) {
    for (Index k = 0; k < steps[i]; ++k)
      updaters_[i]->results_.emplace_back(results[i][k], std::ssize(orders[i][k].rows));
  }
}

template <class T>
void Lockstep<T>::send(Index vector) {
  for (auto place = all_.begin(); Updater<T> * updater : updaters_) {
    place =
        std::ranges::copy(vector_of((updater != nullptr ? *updater : first_).state_, vector), place)
            .out;
  }
  stepper_->write(vector, all_);
}

template <class T>
void Lockstep<T>::fetch(Index vector) {
  stepper_->read(vector, all_);
  const Index size = first_.problem_.size;
  for (Index i = 0; i < std::ssize(updaters_); ++i) {
    if (updaters_[i] != nullptr)
      std::copy_n(&all_[i * size], size, vector_of(updaters_[i]->state_, vector).begin());
  }
}

template <class T>
void Lockstep<T>::fetch_extras() {
  if (std::exchange(has_extras_, true)) return;
  for (Index vector = 1; vector <= std::ssize(first_.state_.extras); ++vector) fetch(vector);
}

template class Lockstep<float>;
template class Lockstep<double>;

}  // namespace dubito
