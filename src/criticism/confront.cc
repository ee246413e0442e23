#include "criticism/confront.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/pick_rows.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "graph/leaves.h"
#include "graph/row_data.h"
#include "ops/compute.h"
#include "ops/internal.h"
#include "posterior/contents.h"
#include "posterior/evaluate.h"
#include "predictive/site_elements.h"

namespace dubito {

PredictedAndObserved confront(const Posterior& posterior, Data data, const DrawOptions& options) {
  const std::optional<Outcome>& outcome = PosteriorContents::of(posterior).outcome;
  if (!outcome) fail("the model observed no site, so there is nothing to compare with data.");
  const Type site = draw_type(distribution_named(outcome->family, outcome->parameters));

  // A site that was observed as a whole counts as one row.
  const auto given = data.find(outcome->site);
  if (given != data.end() && !site.per_row && given->second.shape() == site.shape) {
    given->second = reshaped(given->second, concatenated({1}, site.shape));
  }
  std::vector<Value> parameters;
  for (const auto& [name, value] : outcome->parameters) parameters.push_back(value);
  std::vector<Value> needed = row_variables(parameters);
  needed.push_back(variable(outcome->site, {.shape = site.shape, .per_row = true}));
  Data checked = data;
  if (given != data.end() && has_nan(given->second)) {  // Only the outcome may be missing.
    const Tensor& own = given->second;
    require_each(outcome->site, own, "finite, or NaN if missing",
                 [](double y) { return !std::isinf(y); });
    checked[outcome->site] = Tensor(own.shape(), std::vector<float>(own.size()));
  }
  if (checked_rows(needed, checked) == 0) fail("the data has no rows.");

  const Tensor observed = data.at(outcome->site);
  // Any other site's data would be taken to say how many rows there are.
  std::erase_if(data, [&](const auto& entry) {
    const auto is_it = [&](const Value& value) {
      return Node::of(value).attributes.label == entry.first;
    };
    return std::ranges::none_of(needed, is_it) &&
           !PosteriorContents::of(posterior).fresh_draws.contains(entry.first);
  });
  return {posterior.predict(data, options), observed};
}

PredictedAndObserved by_element(const PredictedAndObserved& both) {
  const SiteShape site = site_shape(both.predictive);
  const Index rows = both.observed.shape()[0] * element_count(site.batch);
  return {elements_as_rows(both.predictive),
          reshaped(both.observed, concatenated({rows}, site.event))};
}

// With y = location + L z, element i given the earlier is Normal(y_i - L_ii z_i, L_ii).
PredictedAndObserved each_given_earlier(const PredictedAndObserved& both) {
  const Index length = both.observed.size();
  const Index draws = both.predictive.parameters.at("location").shape()[1];
  const Value location(reshaped(both.predictive.parameters.at("location"), {draws, length}));
  Value factor(reshaped(both.predictive.parameters.at("cholesky"), {draws, length, length}));
  const Tensor observed = reshaped(both.observed, {length});
  const Value present = equal(Value(observed), Value(observed));
  if (has_nan(observed)) {  // A missing element becomes an independent standard normal.
    factor = cholesky(covariance_matrix(present, matrix_product(factor, transpose(factor))) +
                      (1 - present) * identity_matrix(length));
  }
  const Value y = where(present, Value(observed), location);
  const Value scale = diagonal(factor);
  const std::vector by_row{transpose(y - scale * solve_lower(factor, y - location)),
                           transpose(scale)};
  const std::vector<Tensor> numbers = compute_draws(by_row, {});
  return {{"normal",
           {{"location", reshaped(numbers[0], {length, draws})},
            {"scale", reshaped(numbers[1], {length, draws})}}},
          observed};
}

void CensoringTally::add(const PredictedAndObserved& both) {
  for (const char* name : {"censoring_lower", "censoring_upper"}) {
    const auto found = both.predictive.parameters.find(name);
    if (found == both.predictive.parameters.end() || both.observed.size() == 0) continue;
    const Tensor& bounds = found->second;
    const Index width = both.observed.size() / bounds.shape()[0];
    const Index draws = bounds.shape()[1];
    if (bounds.size() != both.observed.size() * draws) continue;  // Those of a mixture's parts.
    Seen& seen = by_bound_[name];
    for (Index i = 0; i < both.observed.size(); ++i) {
      const double bound = bounds[i / width * draws * width + i % width];
      const bool is_on_it = std::abs(both.observed[i] - bound) <= 0x1p-23 * std::abs(bound);
      (std::isinf(bound) ? seen.open : is_on_it ? seen.reached : seen.unreached) = true;
    }
  }
}

bool CensoringTally::follows_outcomes() const {
  return std::ranges::any_of(by_bound_, [](const auto& entry) {
    return entry.second.open && entry.second.reached && !entry.second.unreached;
  });
}

PredictedAndObserved known_rows(PredictedAndObserved both) {
  const Shape wanted = concatenated({both.predictive.parameters.begin()->second.shape()[0]},
                                    site_shape(both.predictive).whole());
  if (both.observed.shape() != wanted) {
    fail("the observed values have shape {}, but the prediction is for {}.",
         to_string(both.observed.shape()), to_string(wanted));
  }
  if (predicts_classes(both.predictive.family)) both = by_element(both);
  const Index width = target_count(both.predictive);
  std::vector<Index> known;
  for (Index row = 0; row < both.observed.shape()[0]; ++row) {
    bool is_missing = false;
    for (Index k = 0; k < width; ++k) is_missing |= std::isnan(both.observed[row * width + k]);
    if (!is_missing) known.push_back(row);
  }
  if (std::ssize(known) == both.observed.shape()[0]) return both;
  for (auto& [name, tensor] : both.predictive.parameters) tensor = pick_rows(tensor, known);
  both.predictive.novelty.clear();
  return {both.predictive, pick_rows(both.observed, known)};
}

}  // namespace dubito
