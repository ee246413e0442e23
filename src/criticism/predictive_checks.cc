// A posterior's predictions beside observed data: evaluate, and the posterior predictive check.

#include <cmath>

#include "core/fail.h"
#include "core/key.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "dubito/criticism.h"
#include "graph/leaves.h"
#include "graph/row_data.h"
#include "ops/compute.h"
#include "posterior/contents.h"

namespace dubito {
namespace {

struct Confrontation {
  Predictive predictive;
  Tensor observed;  ///< [rows, the site's shape...]
};

Confrontation confront(const Posterior& posterior, Data data, const DrawOptions& options) {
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
  std::vector<Value> needed = variables_of(parameters);
  std::erase_if(needed, [](const Value& value) { return !value.per_row(); });
  needed.push_back(variable(outcome->site, {.shape = site.shape, .per_row = true}));
  if (checked_rows(needed, data) == 0) fail("the data has no rows.");

  const Tensor observed = data.at(outcome->site);
  if (!site.per_row) data = {{outcome->site, observed}};  // Only it says how many rows there are.
  return {posterior.predict(data, options), observed};
}

double checked(const Statistic& statistic, std::span<const double> values, const char* whose) {
  const double result = statistic(values);
  if (std::isnan(result)) fail("predictive_check: the statistic of {} data is NaN.", whose);
  return result;
}

}  // namespace

double evaluate(const Posterior& posterior, const Data& data, const std::string& metric,
                const DrawOptions& options) {
  return evaluate(posterior, data, metric_named(metric), options);
}

double evaluate(const Posterior& posterior, const Data& data, const Metric& metric,
                const DrawOptions& options) {
  if (!metric) fail("evaluate: the metric is an empty function.");
  const auto [predictive, observed] = confront(posterior, data, options);
  return metric(predictive, observed);
}

PredictiveCheck predictive_check(const Posterior& posterior, const Data& data,
                                 const Statistic& statistic, const DrawOptions& options) {
  if (!statistic) fail("predictive_check: the statistic is an empty function.");
  const auto [predictive, observed] = confront(posterior, data, options);
  std::vector<double> values(observed.size());
  for (Index i = 0; i < observed.size(); ++i) values[i] = observed[i];
  PredictiveCheck check{.observed = checked(statistic, values, "the observed")};

  const Tensor replicas = replicate(predictive, Key(options.seed).with("replicas").bits());
  const Index draws = replicas.shape()[0];
  double above = 0;
  for (Index draw = 0; draw < draws; ++draw) {
    const double value = checked(statistic, replicas.rows(draw, 1).values<double>(), "replicated");
    check.replicated.push_back(value);
    above += value >= check.observed ? 1 : 0;
  }
  check.p_value = above / static_cast<double>(draws);
  return check;
}

}  // namespace dubito
