#include "inference/chains/objective.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/shape.h"
#include "data/batches.h"
#include "ops/streamline.h"

namespace dubito {

// The outputs are the gradients, then the global term, and then the row term if it is wanted.
template <class T>
Problem<T>::Problem(const LogJoint& joint, const Data& all_data, const Recipe& block)
    : recipe(block),
      data(joint.completed(all_data)),
      rows(joint.rows),
      batch(Batches::largest(joint.rows, block.batch)) {
  const LogJoint& terms = block.own_joint ? *block.own_joint : joint;
  std::vector<Value> roots;
  if (terms.row_term) roots.push_back(*terms.row_term);
  const Index row_totals = std::ssize(roots);
  for (std::size_t i = 0; i < joint.parameters.size(); ++i) {
    const Parameter& parameter = joint.parameters[i];
    if (!recipe.moves(parameter)) continue;
    segments.push_back({parameter, size, element_count(parameter.shape)});
    size += segments.back().size;
    if (recipe.uses_gradient) roots.push_back(terms.gradients[i]);
  }
  // Last layer first: each gradient is then finished while its inputs are still in cache.
  std::reverse(roots.begin() + row_totals, roots.end());
  roots.push_back(terms.global_term);
  if (recipe.uses_row_densities) roots.push_back(*terms.row_term);
  roots = streamline(roots);
  program = Program<T>::compile(std::span(roots).subspan(row_totals),
                                std::span(roots).first(row_totals), batch);
}

template <class T>
Objective<T>::Objective(const Problem<T>& problem, const Places<T>& places, Index rows, int threads)
    : problem_(problem), rows_(rows), executor_(problem.program, problem.data, threads) {
  destinations_.reserve(problem.segments.size());
  for (const VariableSlot& slot : problem.program.global_variables) {
    Place<T>& source = sources_.emplace_back();
    if (slot.name == LogJoint::row_weight) continue;
    source = places.at(slot.name);
    if (problem.recipe.moves(source.segment->parameter)) source.position = nullptr;
  }
}

template <class T>
Density Objective<T>::gradient(std::span<const T> position, const StepContext& context,
                               std::span<T> gradient) {
  const auto batch = static_cast<double>(std::max<std::size_t>(context.batch.size(), 1));
  row_weight_ = static_cast<T>(rows() / batch);
  bind(position);
  const Index count = problem_.recipe.uses_gradient ? std::ssize(problem_.segments) : 0;
  destinations_.resize(gradient.empty() ? 0 : count);
  for (Index i = 0; i < std::ssize(destinations_); ++i) {
    destinations_[i] = &gradient[problem_.segments[count - 1 - i].offset];
  }
  executor_.run(context.batch, context.key, destinations_);

  const double mean = problem_.program.row_totals.empty() ? 0 : executor_.row_total(0) / batch;
  // The rows are summed in double, but the global term is one number of type T.
  const double global_term = *executor_.output(count);
  return {.log_density = global_term + rows() * mean,
          .log_likelihood = mean,
          .rounding = std::abs(global_term) * std::numeric_limits<T>::epsilon() / 2};
}

template <class T>
void Objective<T>::row_densities(std::span<const T> position, const StepContext& context,
                                 std::span<double> densities) {
  bind(position);
  const Index lanes = problem_.program.lanes;
  for (Index first = 0; first < std::ssize(context.batch); first += lanes) {
    const auto tile =
        context.batch.subspan(first, std::min(lanes, std::ssize(context.batch) - first));
    executor_.load(tile, first / lanes);
    executor_.run_loaded(context.key);
    const T* terms = executor_.output(std::ssize(problem_.program.outputs) - 1);
    for (std::size_t lane = 0; lane < tile.size(); ++lane) densities[tile[lane]] = terms[lane];
  }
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

template <class T>
void Objective<T>::bind(std::span<const T> position) {
  for (Index i = 0; i < std::ssize(sources_); ++i) {
    const auto [held, segment] = sources_[i];
    const T* flat = held != nullptr ? held->data() : position.data();
    executor_.bind(i, segment != nullptr ? flat + segment->offset : &row_weight_);
  }
}

template struct Problem<float>;
template struct Problem<double>;
template class Objective<float>;
template class Objective<double>;

}  // namespace dubito
