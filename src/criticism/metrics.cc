// The metrics that evaluate knows by name.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/shape.h"
#include "core/suggest.h"
#include "dubito/criticism.h"
#include "dubito/scores.h"
#include "posterior/replicate.h"
#include "predictive/parameters.h"

namespace dubito {
namespace {

double mean_entry(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// `by_draw` is [rows, draws, shape...].
void require_site_shape(const Tensor& observed, Shape by_draw) {
  by_draw.erase(by_draw.begin() + 1);
  if (observed.shape() == by_draw && observed.size() > 0) return;
  fail("the observed values have shape {}, but the prediction is for {}.",
       to_string(observed.shape()), to_string(by_draw));
}

double log_likelihood(const Predictive& predictive, const Tensor& observed) {
  const Tensor log_probs = predictive_log_probs(predictive, observed);
  std::vector<double> rows(log_probs.shape()[0]);
  for (Index row = 0; row < std::ssize(rows); ++row) {
    rows[row] = log_mean_exp(log_probs.rows(row, 1).values<double>());
  }
  return mean_entry(rows);
}

/// The mean, over all the observed elements, of a loss on the error of the predictive mean.
double mean_loss(const Predictive& predictive, const Tensor& observed, double (*loss)(double)) {
  if (predictive.family == "categorical") {
    fail("the labels of a categorical site have no mean to err from. Use accuracy or brier.");
  }
  const Tensor means = predictive_means(predictive);
  require_site_shape(observed, means.shape());
  const Index draws = means.shape()[1];
  const Index width = observed.size() / observed.shape()[0];
  std::vector<double> losses(observed.size());
  for (Index i = 0; i < observed.size(); ++i) {
    double total = 0;
    for (Index draw = 0; draw < draws; ++draw) {
      total += means[(i / width * draws + draw) * width + i % width];
    }
    losses[i] = loss(total / static_cast<double>(draws) - observed[i]);
  }
  return mean_entry(losses);
}

double mse(const Predictive& predictive, const Tensor& observed) {
  return mean_loss(predictive, observed, [](double error) { return error * error; });
}

double rmse(const Predictive& predictive, const Tensor& observed) {
  return std::sqrt(mse(predictive, observed));
}

double mae(const Predictive& predictive, const Tensor& observed) {
  return mean_loss(predictive, observed, [](double error) { return std::abs(error); });
}

/// Against each element's mean over the rows; of a single row, against the mean of its elements.
double r2(const Predictive& predictive, const Tensor& observed) {
  const double error = mse(predictive, observed);
  const Index rows = observed.shape()[0] > 1 ? observed.shape()[0] : observed.size();
  const Index width = observed.size() / rows;
  std::vector<double> means(width);
  for (Index i = 0; i < observed.size(); ++i) {
    means[i % width] += observed[i] / static_cast<double>(rows);
  }
  std::vector<double> squares(observed.size());
  for (Index i = 0; i < observed.size(); ++i) {
    squares[i] = std::pow(observed[i] - means[i % width], 2);
  }
  return 1 - error / mean_entry(squares);
}

/// Each element of the site counts as a row.
template <double ClassScores::*score>
double class_score(const Predictive& predictive, const Tensor& observed) {
  return score_classes(predictive, observed).*score;
}

double mean_crps(const Predictive& predictive, const Tensor& observed) {
  return score_regression(predictive, observed).crps;
}

}  // namespace

Metric metric_named(const std::string& name) {
  static const std::map<std::string, Metric> metrics{
      {"log-likelihood", log_likelihood},
      {"mse", mse},
      {"rmse", rmse},
      {"mae", mae},
      {"r2", r2},
      {"accuracy", class_score<&ClassScores::accuracy>},
      {"brier", class_score<&ClassScores::brier>},
      {"ece", class_score<&ClassScores::ece>},
      {"crps", mean_crps}};
  if (const auto found = metrics.find(name); found != metrics.end()) return found->second;
  std::vector<std::string> known;
  known.reserve(metrics.size());
  for (const auto& [other, metric] : metrics) known.push_back(other);
  fail("there is no metric \"{}\"; there are {}.{}", name, fmt::join(known, ", "),
       suggestion(name, known));
}

}  // namespace dubito
