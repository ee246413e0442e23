// A posterior's predictions beside observed data: evaluate, and the posterior predictive check.

#include <algorithm>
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
#include "posterior/evaluate.h"

namespace dubito {
namespace {

struct PredictedAndObserved {
  Predictive predictive;
  Tensor observed;  ///< [rows, the site's shape...]
};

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
  if (checked_rows(needed, data) == 0) fail("the data has no rows.");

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

  // A point estimate has one draw, which is replicated many times.
  const Index wanted = options.draws.value_or(100);
  for (Key key = Key(options.seed).with("replicas"); std::ssize(check.replicated) < wanted;
       key = key.with("again")) {
    const Tensor replicas = replicate(predictive, key.bits());
    for (Index draw = 0; draw < replicas.shape()[0]; ++draw) {
      check.replicated.push_back(
          checked(statistic, replicas.rows(draw, 1).values<double>(), "replicated"));
    }
  }
  const auto is_above = [&](double value) { return value >= check.observed; };
  check.p_value = static_cast<double>(std::ranges::count_if(check.replicated, is_above)) /
                  std::ssize(check.replicated);
  return check;
}

}  // namespace dubito
