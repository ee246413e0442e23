#include "dubito/posterior.h"

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "graph/row_data.h"
#include "graph/row_numbers.h"
#include "ops/compute.h"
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

std::vector<Value> row_variables(std::span<const Value> outputs) {
  std::vector<Value> variables = variables_of(outputs);
  std::erase_if(variables, [](const Value& value) { return !value.per_row(); });
  return variables;
}

/// The rows to predict. If no input matters, the prediction is the same for any row.
Index rows_to_predict(std::span<const Value> outputs, const Data& inputs) {
  const std::vector<Value> needed = row_variables(outputs);
  if (!needed.empty()) return checked_rows(needed, inputs);
  return inputs.empty() || inputs.begin()->second.shape().empty()
             ? 1
             : inputs.begin()->second.shape()[0];
}

const Value& latent_named(const PosteriorContents& contents, const std::string& site) {
  const auto found = contents.latents.find(site);
  if (found != contents.latents.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(contents.latents.size());
  for (const auto& [name, value] : contents.latents) known.push_back(name);
  fail("the posterior has no latent site \"{}\".{}", site, suggestion(site, known));
}

/// The data that a per-row latent's guide runs on.
Data guide_inputs(const std::string& site, const Value& latent, Data rows, Index fitted_rows) {
  for (const Value& value : row_variables({&latent, 1})) {
    const std::string& name = Node::of(value).attributes.label;
    if (name == row_number) {
      const Index given = rows_to_predict({}, rows);
      if (!rows.empty() && given != fitted_rows) {
        fail(
            "site \"{}\" has a table for the {} fitted rows, so it knows nothing of these {}. For "
            "new rows, fit an amortised guide.",
            site, fitted_rows, given);
      }
      rows = with_row_numbers(std::move(rows), fitted_rows);
    } else if (!rows.contains(name)) {
      fail("the guide for \"{}\" reads \"{}\", so call sample_rows with rows of that.", site, name);
    }
  }
  return rows;
}

/// Puts a variable in the place of each fresh draw that `inputs` names.
std::vector<Value> with_given_latents(std::span<const Value> outputs,
                                      const PosteriorContents& contents, const Data& inputs) {
  return rewrite(outputs, [&](const Node& original, const Value& rebuilt) {
    for (const auto& [site, draw] : contents.fresh_draws) {
      if (&Node::of(draw) == &original && inputs.contains(site))
        return variable(site, original.type);
    }
    return rebuilt;
  });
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

std::map<std::string, std::string> Posterior::estimators() const { return contents_->estimators; }

std::optional<double> Posterior::elbo() const { return contents_->elbo; }

Tensor Posterior::sample(const std::string& site, const DrawOptions& options) const {
  const Value& latent = latent_named(*contents_, site);
  if (latent.per_row()) return sample_rows(site, {}, options);
  const Tensor draws = evaluate_draws(*contents_, {&latent, 1}, {}, 1, options).front();
  return reshaped(draws, without_first_axis(draws.shape()));
}

Tensor Posterior::sample_rows(const std::string& site, const Data& rows,
                              const DrawOptions& options) const {
  const Value& latent = latent_named(*contents_, site);
  if (!latent.per_row()) fail("site \"{}\" is the same for all rows, so call sample.", site);
  const Data inputs = guide_inputs(site, latent, rows, contents_->record.rows);
  const Index count =
      inputs.empty() ? contents_->record.rows : rows_to_predict({&latent, 1}, inputs);
  return draws_first(evaluate_draws(*contents_, {&latent, 1}, inputs, count, options).front());
}

Predictive Posterior::predict(const Data& inputs, const DrawOptions& options) const {
  const std::optional<Outcome>& outcome = contents_->outcome;
  if (!outcome) fail("the model observed no site row by row, so it has nothing to predict.");
  const std::vector<Value> outputs =
      with_given_latents(values_of(outcome->parameters), *contents_, inputs);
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
