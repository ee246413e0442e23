#include "inference/implicit/simulator.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/pick_rows.h"
#include "data/batches.h"
#include "distributions/family.h"
#include "model/own_objective.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {

Simulator::Simulator(const Request& request, const std::string& method) : request_(request) {
  if (!request.latents.empty()) fail("{} cannot be the method of a block.", method);
  if (!request.model.factors().empty()) {
    fail("{} runs the model forwards, which the factor \"{}\" does not allow.", method,
         request.model.factors()[0].name);
  }
  const Observations& observed = request.observations;
  if (observed.values.empty()) fail("{} needs data for at least one site.", method);
  if (!observed.gaps.empty()) {
    fail("{} cannot leave out the missing values of \"{}\".", method, observed.gaps.begin()->first);
  }
  for (const auto& [name, value] : observed.values) {
    if (value.per_row()) continue;
    fail("{} compares rows, but the data of \"{}\" has none. Give it a first axis, if only of 1.",
         method, name);
  }
  for (const Site& site : request.model.sites()) {
    if (site.value.per_row() || observed.values.contains(site.name)) continue;
    if (is_discrete(site.distribution.support())) {
      fail("{} infers only continuous sites, but \"{}\" is discrete.", method, site.name);
    }
    parameters_.push_back(&site);
  }
  if (parameters_.empty())
    fail("the model has no global latent site, so {} has nothing to infer.", method);
  for (const Value& part : outcomes(observed.values)) outcome_size_ += part.shape()[0];
}

/// Classes have no order, so each gets an element of its own.
std::vector<Value> Simulator::outcomes(const Bindings& values) const {
  std::vector<Value> parts;
  for (const Site& site : request_.model.sites()) {
    if (!request_.observations.values.contains(site.name)) continue;
    Value value = values.at(site.name);
    if (site.distribution.support() == Support::classes) {
      value = equal(with_unit_axis(value), counting_numbers(*value_count(site.distribution)));
    }
    parts.push_back(flatten(value));
  }
  return parts;
}

Value Simulator::with_inputs(std::vector<Value> parts) const {
  for (const Value& input : request_.model.inputs()) {
    const std::string& name = Node::of(input).attributes.label;
    if (name != weight_input && name != group_input) parts.push_back(flatten(input));
  }
  return expand(concatenate(parts), {.per_row = true});
}

Value Simulator::real_row() const {
  Bindings declared;
  for (const Site& site : request_.model.sites()) declared.emplace(site.name, site.value);
  return with_inputs(outcomes(declared));
}

Value Simulator::simulated_row(Bindings values, const std::string& stream) const {
  for (const Site& site : request_.model.sites()) {
    if (std::ranges::count(parameters_, &site) > 0) continue;
    values.emplace(site.name, row_draw(site, values, site.name + ":" + stream));
  }
  return with_inputs(outcomes(values));
}

Tensor Simulator::compute_rows(const Value& row, Index rows, Index draws, Data globals) const {
  const Index all = request_.observations.rows;
  std::vector<Index> chosen(std::min(rows, all));
  for (Index i = 0; i < std::ssize(chosen); ++i) {
    const Index first = i * all / std::ssize(chosen);
    chosen[i] = first + number_below((i + 1) * all / std::ssize(chosen) - first, Key().with(i));
  }
  for (const auto& [name, tensor] : request_.data) globals.emplace(name, pick_rows(tensor, chosen));

  const std::vector<Value> output = substitute({&row, 1}, request_.observations.values);
  const Runs runs{.data = std::move(globals),
                  .rows = std::ssize(chosen),
                  .draws = draws,
                  .key = Key(request_.options.seed).with("simulator")};
  return reshaped(compute_draws(output, runs)[0], {runs.rows * draws, row.shape()[0]});
}

ColumnScales::ColumnScales(const Tensor& sample) {
  const Index size = sample.shape()[1];
  for (Index column = 0; column < size; ++column) {
    std::vector<double> numbers;
    for (Index i = column; i < sample.size(); i += size) {
      if (std::isfinite(sample[i])) numbers.push_back(sample[i]);
    }
    std::ranges::sort(numbers);
    const auto count = static_cast<double>(numbers.size());
    const std::size_t tail = numbers.size() / 100;
    double mean = 0;
    for (double& x : numbers) {
      x = std::clamp(x, numbers[tail], numbers[numbers.size() - 1 - tail]);
      mean += x / count;
    }
    double variance = 0;
    for (const double x : numbers) variance += (x - mean) * (x - mean) / count;
    means.push_back(mean);
    deviations.push_back(
        numbers.empty() || numbers.front() == numbers.back() ? 1 : std::sqrt(variance));
  }
}

Value ColumnScales::standardised(const Value& row) const {
  return (row - constant_vector(means)) / constant_vector(deviations);
}

}  // namespace dubito
