#include "inference/objective.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/shape.h"
#include "data/batches.h"

namespace dubito {

template <class T>
Problem<T>::Problem(const LogJoint& joint, const Data& all_data, Index most_rows)
    : data(joint.completed(all_data)),
      rows(joint.rows),
      batch(Batches::largest(joint.rows, most_rows)) {
  for (const Parameter& parameter : joint.parameters) {
    segments.push_back({parameter, size, element_count(parameter.shape)});
    size += segments.back().size;
  }
  // Last layer first: each gradient is then finished while its inputs are still in cache.
  std::vector<Value> outputs(joint.gradients.rbegin(), joint.gradients.rend());
  outputs.push_back(joint.global_term);
  std::vector<Value> row_totals;
  if (joint.row_term) row_totals.push_back(*joint.row_term);
  program = Program<T>::compile(outputs, row_totals, batch);
}

template <class T>
Objective<T>::Objective(const Problem<T>& problem, Index rows, int threads)
    : problem_(problem), rows_(rows), executor_(problem.program, problem.data, threads) {
  for (const VariableSlot& slot : problem.program.global_variables) {
    const auto named = [&](const Segment& segment) { return segment.parameter.name == slot.name; };
    const auto found = std::ranges::find_if(problem.segments, named);
    sources_.push_back(found == problem.segments.end() ? nullptr : &*found);
  }
}

template <class T>
Density Objective<T>::gradient(std::span<const T> position, const Tick& tick,
                               std::span<T> gradient) {
  const auto batch = static_cast<double>(std::max<std::size_t>(tick.batch.size(), 1));
  row_weight_ = static_cast<T>(rows() / batch);
  for (Index i = 0; i < std::ssize(sources_); ++i) {
    executor_.bind(i, sources_[i] != nullptr ? &position[sources_[i]->offset] : &row_weight_);
  }
  executor_.run(tick.batch, tick.key);

  const Index count = std::ssize(problem_.segments);
  for (Index i = 0; i < count; ++i) {
    const Segment& segment = problem_.segments[i];
    std::copy_n(executor_.output(count - 1 - i), segment.size, &gradient[segment.offset]);
  }
  const double mean = problem_.program.row_totals.empty() ? 0 : executor_.row_total(0) / batch;
  // The rows are summed in double, but the global term is one number of type T.
  const double global_term = *executor_.output(count);
  return {.log_density = global_term + rows() * mean,
          .log_likelihood = mean,
          .rounding = std::abs(global_term) * std::numeric_limits<T>::epsilon() / 2};
}

template <class T>
double Objective<T>::rows() const {
  return static_cast<double>(std::max<Index>(rows_, 1));
}

template <class T>
std::vector<double> Objective<T>::prior_scales() const {
  std::vector<double> scales(problem_.size);
  for (const Segment& segment : problem_.segments) {
    std::ranges::fill(segment.in(scales), segment.parameter.prior_scale);
  }
  return scales;
}

template struct Problem<float>;
template struct Problem<double>;
template class Objective<float>;
template class Objective<double>;

}  // namespace dubito
