#include "inference/chains/objective.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/shape.h"
#include "data/batches.h"

namespace dubito {

template <class T>
Problem<T>::Problem(const LogJoint& joint, const Data& all_data, const Recipe& block,
                    const std::string& device, bool bfloat16)
    : recipe(block), rows(joint.rows), batch(Batches::largest(joint.rows, block.batch)) {
  const LogJoint& terms = block.own_joint ? *block.own_joint : joint;
  Computation graph{
      .outputs = {terms.global_term}, .data = joint.completed(all_data), .rows = batch};
  graph.bfloat16 = bfloat16;
  has_row_term = terms.row_term.has_value();
  if (has_row_term) graph.row_totals.push_back(*terms.row_term);
  if (recipe.uses_row_densities) graph.row_outputs.push_back(*terms.row_term);
  for (std::size_t i = 0; i < joint.parameters.size(); ++i) {
    const Parameter& parameter = joint.parameters[i];
    if (!recipe.moves(parameter)) continue;
    segments.push_back({parameter, size, element_count(parameter.shape)});
    size += segments.back().size;
    if (recipe.uses_gradient) graph.gradients.push_back(terms.gradients[i]);
  }
  compiled = Backend<T>::open(device)->compile(std::move(graph));
}

// The rows are summed in double, but the global term is one number of type T.
template <class T>
Density Problem<T>::density(double global_term, double row_total, Index batch_rows,
                            double all_rows) {
  const double mean = row_total / static_cast<double>(std::max<Index>(batch_rows, 1));
  return {.log_density = global_term + all_rows * mean,
          .log_likelihood = mean,
          .rounding = std::abs(global_term) * std::numeric_limits<T>::epsilon() / 2};
}

template <class T>
Objective<T>::Objective(const Problem<T>& problem, const Places<T>& places, Index rows, int threads)
    : problem_(problem), rows_(rows), runner_(problem.compiled->runner(threads)) {
  for (const std::string& name : problem.compiled->variables()) {
    Place<T>& source = sources_.emplace_back();
    if (name == LogJoint::row_weight) continue;
    source = places.at(name);
    if (problem.recipe.moves(source.segment->parameter)) source.position = nullptr;
  }
}

template <class T>
Density Objective<T>::gradient(std::span<const T> position, const StepContext& context,
                               std::span<T> gradient) {
  const Index batch = std::ssize(context.batch);
  row_weight_ = static_cast<T>(row_weight(rows(), batch));
  bind(position);
  runner_->run(context.batch, context.key,
               problem_.recipe.uses_gradient ? gradient : std::span<T>());
  return Problem<T>::density(*runner_->output(0), problem_.has_row_term ? runner_->row_total(0) : 0,
                             batch, rows());
}

template <class T>
void Objective<T>::row_densities(std::span<const T> position, const StepContext& context,
                                 std::span<double> densities) {
  bind(position);
  row_terms_.resize(context.batch.size());
  runner_->run_rows(context.batch, context.key, std::array{row_terms_.data()});
  for (std::size_t i = 0; i < row_terms_.size(); ++i) densities[context.batch[i]] = row_terms_[i];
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
std::vector<Shape> Objective<T>::shapes() const {
  std::vector<Shape> shapes;
  shapes.reserve(problem_.segments.size());
  for (const Segment& segment : problem_.segments) shapes.push_back(segment.parameter.shape);
  return shapes;
}

template <class T>
void Objective<T>::bind(std::span<const T> position) {
  for (Index i = 0; i < std::ssize(sources_); ++i) {
    const auto [held, segment] = sources_[i];
    const T* flat = held != nullptr ? held->data() : position.data();
    runner_->bind(i, segment != nullptr ? flat + segment->offset : &row_weight_);
  }
}

template struct Problem<float>;
template struct Problem<double>;
template class Objective<float>;
template class Objective<double>;

}  // namespace dubito
