#include "dubito/posterior.h"

#include <algorithm>
#include <mutex>

#include "backend/backend.h"
#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "graph/leaves.h"
#include "graph/passes.h"
#include "graph/row_data.h"
#include "graph/row_numbers.h"
#include "ops/compute.h"
#include "ops/families/noise.h"
#include "ops/indices.h"
#include "posterior/contents.h"
#include "posterior/evaluate.h"
#include "posterior/row_predictor.h"
#include "predictive/dispersal.h"
#include "predictive/site_elements.h"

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
Data guide_inputs(const std::string& site, const Value& latent, Data rows,
                  const PosteriorContents& contents) {
  const Index fitted_rows = contents.record.rows;
  const bool is_site = std::ranges::count(contents.deterministics, site) == 0;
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
      fail(
          "{}\"{}\" reads \"{}\", so call sample_rows with rows of that, or in Python give them to "
          "sample.",
          is_site ? "the guide for " : "", site, name);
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

/// Of a scalar, as [rows, draws], once for each of a row's positions.
std::vector<double> first_draws(const Tensor& draws, Index positions) {
  std::vector<double> values(draws.shape()[0] * positions);
  for (Index i = 0; i < std::ssize(values); ++i)
    values[i] = draws[i / positions * draws.shape()[1]];
  return values;
}

/// What a Posterior holds: contents that no longer change, and so can be kept compiled.
class CompiledContents : public PosteriorContents {
 public:
  explicit CompiledContents(PosteriorContents contents) : PosteriorContents(std::move(contents)) {}

  bool is_noisy() const {
    std::call_once(walked_, [&] { is_noisy_ = draws_noise(); });
    return is_noisy_;
  }

  /// Each of the outcome's parameters, and then any novelty's values, as [rows, draws, shape...].
  std::vector<Tensor> evaluate(const Outcome& predicted, const Data& inputs,
                               const DrawOptions& options) const {
    std::vector<Value> values = values_of(predicted.parameters);
    if (novelty) values.insert(values.end(), {novelty->share, novelty->log_temperature});
    if (options.device == cpu_device && are_plain_rows(inputs, options)) {
      std::call_once(made_, [&] { predictor_ = RowPredictor::make(*this, values); });
      if (auto results = predictor_->evaluate(inputs, options)) return *std::move(results);
    }
    const std::vector<Value> outputs = with_given_latents(values, *this, inputs);
    return evaluate_draws(*this, outputs, inputs, rows_to_predict(outputs, inputs), options);
  }

 private:
  /// Rows for which the graph needs no rewriting.
  bool are_plain_rows(const Data& inputs, const DrawOptions& options) const {
    const auto is_plain = [&](const auto& input) {
      return !input.second.shape().empty() && !fresh_draws.contains(input.first);
    };
    return !options.deterministic && !inputs.empty() && std::ranges::all_of(inputs, is_plain);
  }

  mutable std::once_flag walked_;
  mutable bool is_noisy_ = false;
  mutable std::once_flag made_;
  mutable std::unique_ptr<RowPredictor> predictor_;
};

}  // namespace

Index PosteriorContents::stored_rows() const { return table.begin()->second.shape()[0]; }

ElementType PosteriorContents::precision() const { return table.begin()->second.type(); }

bool PosteriorContents::draws_noise() const {
  return has_noise(values_of(latents)) || (outcome && has_noise(values_of(outcome->parameters)));
}

Index PosteriorContents::draw_count(const DrawOptions& options) const {
  return count_draws(options, stored_rows(), draws_noise());
}

Index count_draws(const Posterior& posterior, const DrawOptions& options) {
  const auto& contents = static_cast<const CompiledContents&>(PosteriorContents::of(posterior));
  return count_draws(options, contents.stored_rows(), contents.is_noisy());
}

const PosteriorContents& PosteriorContents::of(const Posterior& posterior) {
  return *posterior.contents_;
}

Posterior PosteriorContents::wrap(PosteriorContents contents) {
  return Posterior(std::make_shared<const CompiledContents>(std::move(contents)));
}

Posterior::Posterior(std::shared_ptr<const PosteriorContents> contents)
    : contents_(std::move(contents)) {}

const Dimensions& Posterior::dimensions() const { return contents_->dimensions; }

std::vector<std::string> Posterior::warnings() const {
  return contents_->health ? contents_->health->warnings : std::vector<std::string>();
}

std::map<std::string, std::string> Posterior::estimators() const { return contents_->estimators; }

std::optional<double> Posterior::elbo() const { return contents_->elbo; }

std::optional<DescriptionLength> Posterior::description_length() const {
  return contents_->description_length;
}

std::map<std::string, std::vector<double>> Posterior::hyperparameters() const {
  return contents_->hyperparameters;
}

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
  const Data inputs = guide_inputs(site, latent, rows, *contents_);
  const Index count =
      inputs.empty() ? contents_->record.rows : rows_to_predict({&latent, 1}, inputs);
  return draws_first(evaluate_draws(*contents_, {&latent, 1}, inputs, count, options).front());
}

Predictive Posterior::predict(const Data& inputs, const DrawOptions& options) const {
  const std::optional<Outcome>& outcome = contents_->outcome;
  if (!outcome) fail("the model observed no site row by row, so it has nothing to predict.");
  require_precision(*contents_, options);
  const std::vector<Tensor> results =
      static_cast<const CompiledContents&>(*contents_).evaluate(*outcome, inputs, options);
  refuse_missing_entries(std::span(results).first(outcome->parameters.size()),
                         values_of(outcome->parameters), inputs);

  Predictive predictive{.family = outcome->family, .parameters = {}};
  auto result = results.begin();
  for (const auto& [name, value] : outcome->parameters) predictive.parameters[name] = *result++;
  if (contents_->encoding)
    predictive = in_target_units(*contents_->encoding, std::move(predictive));
  const Index positions = contents_->encoding ? element_count(contents_->encoding->label_shape) : 1;
  if (contents_->encoding && contents_->encoding->has_many_classes() && results[0].size() > 0)
    predictive.parameters.at("logits") = class_logits(predictive);
  if (const std::optional<Novelty>& novelty = contents_->novelty) {
    predictive.novelty = first_draws(result[0], positions);
    if (outcome->family == "categorical") {
      Tensor& logits = predictive.parameters.at("logits");
      logits = dispersed(logits, first_draws(result[1], positions));
    }
    if (!novelty->factors.empty())
      predictive = recalibrated(novelty->factors, std::move(predictive));
  }
  if (contents_->calibration)
    predictive = recalibrated(contents_->calibration->factors, std::move(predictive));
  predictive.correlation = contents_->correlation;
  return predictive;
}

}  // namespace dubito
