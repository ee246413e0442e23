// A posterior's predictions beside observed data: evaluate, and the posterior predictive check.

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/key.h"
#include "criticism/confront.h"
#include "dubito/criticism.h"
#include "graph/row_data.h"

namespace dubito {
namespace {

/// Of the values in those places where one was observed.
double checked(const Statistic& statistic, const Tensor& values, const Tensor& observed,
               const char* whose) {
  std::vector<double> present;
  for (Index i = 0, size = observed.size(); i < size; ++i) {
    if (!std::isnan(observed[i])) present.push_back(values[i]);
  }
  if (present.empty()) fail("predictive_check: every value is missing.");
  const double result = statistic(present);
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
  PredictedAndObserved both = confront(posterior, data, options);
  if (has_nan(both.observed)) {
    both = known_rows(both.observed.shape()[0] == 1 ? by_element(both) : both);
    if (both.observed.size() == 0) fail("evaluate: every row misses a value.");
  }
  return metric(both.predictive, both.observed);
}

PredictiveCheck predictive_check(const Posterior& posterior, const Data& data,
                                 const Statistic& statistic, const DrawOptions& options) {
  if (!statistic) fail("predictive_check: the statistic is an empty function.");
  const auto [predictive, observed] = confront(posterior, data, options);
  PredictiveCheck check{.observed = checked(statistic, observed, observed, "the observed")};

  // A point estimate has one draw, which is replicated many times.
  const Index wanted = options.draws.value_or(100);
  for (Key key = Key(options.seed).with("replicas"); std::ssize(check.replicated) < wanted;
       key = key.with("again")) {
    const Tensor replicas = replicate(predictive, key.bits());
    for (Index draw = 0; draw < replicas.shape()[0]; ++draw) {
      check.replicated.push_back(
          checked(statistic, replicas.rows(draw, 1), observed, "replicated"));
    }
  }
  const auto is_above = [&](double value) { return value >= check.observed; };
  check.p_value = static_cast<double>(std::ranges::count_if(check.replicated, is_above)) /
                  std::ssize(check.replicated);
  return check;
}

}  // namespace dubito
