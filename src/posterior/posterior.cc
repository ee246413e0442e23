#include "dubito/posterior.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "graph/row_data.h"
#include "ops/noise.h"
#include "posterior/contents.h"
#include "posterior/evaluate.h"

namespace dubito {
namespace {

std::vector<Value> values_of(const std::map<std::string, Value>& named) {
  std::vector<Value> values;
  values.reserve(named.size());
  for (const auto& [name, value] : named) values.push_back(value);
  return values;
}

/// The rows to predict. If no input matters, the prediction is the same for any row.
Index rows_to_predict(std::span<const Value> outputs, const Data& inputs) {
  std::vector<Value> needed = topological_order(outputs);
  std::erase_if(
      needed, [](const Value& value) { return !is_variable(Node::of(value)) || !value.per_row(); });
  if (!needed.empty()) return checked_rows(needed, inputs);
  return inputs.empty() || inputs.begin()->second.shape().empty()
             ? 1
             : inputs.begin()->second.shape()[0];
}

}  // namespace

Index PosteriorContents::stored_rows() const { return table.begin()->second.shape()[0]; }

ElementType PosteriorContents::precision() const { return table.begin()->second.type(); }

bool PosteriorContents::draws_noise() const {
  return has_noise(values_of(latents)) || (outcome && has_noise(values_of(outcome->parameters)));
}

Index PosteriorContents::draw_count(const DrawOptions& options) const {
  constexpr Index usual_noisy_draws = 100;
  constexpr Index most_draws = 1'000'000;
  if (options.draws && (*options.draws < 1 || *options.draws > most_draws)) {
    fail("draws is {}, but must be from 1 to {}.", *options.draws, most_draws);
  }
  if (draws_noise() && !options.deterministic)
    return options.draws.value_or(round_up(usual_noisy_draws, stored_rows()));
  return std::min(options.draws.value_or(stored_rows()), stored_rows());
}

const PosteriorContents& PosteriorContents::of(const Posterior& posterior) {
  return *posterior.contents_;
}

Posterior PosteriorContents::wrap(PosteriorContents contents) {
  return Posterior(std::make_shared<const PosteriorContents>(std::move(contents)));
}

Posterior::Posterior(std::shared_ptr<const PosteriorContents> contents)
    : contents_(std::move(contents)) {}

std::vector<std::string> Posterior::warnings() const {
  return contents_->health ? contents_->health->warnings : std::vector<std::string>();
}

Tensor Posterior::sample(const std::string& site, const DrawOptions& options) const {
  const auto found = contents_->latents.find(site);
  if (found == contents_->latents.end()) {
    std::vector<std::string> known;
    for (const auto& [name, value] : contents_->latents) known.push_back(name);
    fail("the posterior has no latent site \"{}\".{}", site, suggestion(site, known));
  }
  const auto draws = std::make_shared<const Tensor>(
      evaluate_draws(*contents_, {&found->second, 1}, {}, 1, options).front());
  return {without_first_axis(draws->shape()), draws->type(), draws->bytes(), draws};
}

Predictive Posterior::predict(const Data& inputs, const DrawOptions& options) const {
  const std::optional<Outcome>& outcome = contents_->outcome;
  if (!outcome) fail("the model observed no site row by row, so it has nothing to predict.");
  const std::vector<Value> outputs = values_of(outcome->parameters);
  const std::vector<Tensor> results =
      evaluate_draws(*contents_, outputs, inputs, rows_to_predict(outputs, inputs), options);

  Predictive predictive{.family = outcome->family, .parameters = {}};
  auto result = results.begin();
  for (const auto& [name, value] : outcome->parameters) predictive.parameters[name] = *result++;
  if (contents_->encoding)
    predictive = in_target_units(*contents_->encoding, std::move(predictive));
  if (!contents_->calibration) return predictive;
  return recalibrated(*contents_->calibration, std::move(predictive));
}

}  // namespace dubito
