#include "app/boosted/residuals.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/special_functions.h"
#include "predictive/class_mixture.h"
#include "predictive/copula.h"

namespace dubito {

Residuals::Residuals(const Pilot& pilot, Index outputs) : pilot_(pilot), outputs_(outputs) {
  if (pilot.predictive.family == "categorical") {
    add_classes();
    return;
  }
  for (Index k = 0; k < outputs; ++k) add_target(k);
}

void Residuals::add_classes() {
  ClassMixture mixture(pilot_.predictive);
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    for (Index label = mixture.classes() - std::ssize(outputs_); auto& own : outputs_) {
      const double p = std::clamp(std::exp(mixture.log_probability(label)), 1e-6, 1 - 1e-6);
      const bool is_label = pilot_.actual(row, 0) == static_cast<double>(label++);
      own.push_back({(is_label ? 1 : 0) - p, p * (1 - p), std::log(p / (1 - p))});
    }
  }
}

/// Normal scores, standardised. A censored row has the mean of those above its own.
void Residuals::add_target(Index target) {
  RegressionMixture mixture(select_target(pilot_.predictive, target));
  std::vector<Residual>& own = outputs_[target];
  double mean = 0;
  for (Index row = 0; row < mixture.rows(); ++row) {
    Residual& residual = own.emplace_back();
    if (!mixture.select(row)) continue;
    double z = normal_score(mixture, pilot_.actual(row, target));
    if (!pilot_.rows.censored.empty() && pilot_.rows.censored[row] != 0)
      z = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi) / normal_cdf(-z);
    residual = {.value = z, .prediction = mixture.mean()};
    mean += z / static_cast<double>(mixture.rows());
  }
  double variance = 1e-12;
  for (Residual& residual : own) {
    residual.value -= mean;
    variance += residual.value * residual.value / std::ssize(own);
  }
  for (Residual& residual : own) residual.variance = variance;
}

bool Residuals::vary_along(Index feature, std::span<const double> knots) const {
  constexpr double significance = 0.01;
  const Tensor& features = pilot_.rows.inputs;
  std::vector<Index> bins;
  for (Index row = 0; row < features.shape()[0]; ++row) {
    const double value = features[row * features.shape()[1] + feature];
    bins.push_back(std::ranges::upper_bound(knots, value) - knots.begin());
  }
  double statistic = 0;
  double freedom = 0;
  for (const std::vector<Residual>& own : outputs_) {
    std::vector<double> sums(knots.size() + 1);
    std::vector<double> variances(sums.size());
    for (std::size_t row = 0; row < own.size(); ++row) {
      sums[bins[row]] += own[row].value;
      variances[bins[row]] += own[row].variance;
    }
    // One surprise in a bin where little was in doubt is not to decide it.
    constexpr double padding = 0.5;
    for (std::size_t bin = 0; bin < sums.size(); ++bin) {
      statistic += sums[bin] * sums[bin] / (variances[bin] + padding);
      freedom += variances[bin] / (variances[bin] + padding);
    }
  }
  return gamma_mass(std::max(freedom - 1, 1.0) / 2, statistic / 2, /*above=*/true) < significance;
}

bool Residuals::go_with(const Tensor& scores) const {
  double statistic = 0;
  double variance = 1e-12;
  for (Index k = 0; const std::vector<Residual>& own : outputs_) {
    const auto score = [&](std::size_t row) {
      return scores[pilot_.positions[row] * std::ssize(outputs_) + k];
    };
    // The weighted least-squares line of the scores on the pilot's predictions.
    double weight = 0;
    double mean_prediction = 0;
    double mean_score = 0;
    for (std::size_t row = 0; row < own.size(); ++row) {
      weight += own[row].variance;
      mean_prediction += own[row].variance * own[row].prediction;
      mean_score += own[row].variance * score(row);
    }
    double products = 0;
    double squares = 1e-300;
    const auto offset = [&](std::size_t row) {
      return own[row].prediction - mean_prediction / weight;
    };
    for (std::size_t row = 0; row < own.size(); ++row) {
      products += own[row].variance * offset(row) * score(row);
      squares += own[row].variance * offset(row) * offset(row);
    }
    for (std::size_t row = 0; row < own.size(); ++row) {
      const double news = score(row) - mean_score / weight - products / squares * offset(row);
      statistic += own[row].value * news;
      variance += own[row].variance * news * news;
    }
    ++k;
  }
  return statistic > 2 * std::sqrt(variance);
}

}  // namespace dubito
