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
