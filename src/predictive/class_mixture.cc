#include "predictive/class_mixture.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.h"
#include "predictive/parameters.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

/// Turns logits into log probabilities in place. NaN spreads to every class through the sum.
void normalise(std::span<double> logits, std::span<double> probabilities) {
  const double largest = *std::max_element(logits.begin(), logits.end());
  double sum = 0;
  for (std::size_t k = 0; k < logits.size(); ++k) {
    logits[k] -= largest;
    probabilities[k] = std::exp(logits[k]);
    sum += probabilities[k];
  }
  const double log_sum = std::log(sum);
  for (double& logit : logits) logit -= log_sum;
  for (double& probability : probabilities) probability /= sum;
}

}  // namespace

ClassMixture::ClassMixture(const Predictive& predictive) {
  logits_ = class_logits(predictive);
  classes_ = logits_.shape()[2];
}

void ClassMixture::select(Index row) {
  if (row < 0 || row >= rows()) fail("row is {}, but the predictive has {} rows.", row, rows());
  copy_row(logits_, row, log_probabilities_);
  pool();
}

void ClassMixture::assign(std::span<const double> logits, Index classes) {
  classes_ = classes;
  log_probabilities_.assign(logits.begin(), logits.end());
  pool();
}

void ClassMixture::pool() {
  probabilities_.resize(log_probabilities_.size());
  mean_.assign(classes(), 0);
  for (Index draw = 0; draw < draws(); ++draw) {
    const std::span probabilities = std::span(probabilities_).subspan(draw * classes(), classes());
    normalise(std::span(log_probabilities_).subspan(draw * classes(), classes()), probabilities);
    for (Index k = 0; k < classes(); ++k) mean_[k] += probabilities[k];
  }
  for (double& probability : mean_) probability /= draws();
}

ClassPrediction ClassMixture::summary() const {
  ClassPrediction result;
  summary(result);
  return result;
}

void ClassMixture::summary(ClassPrediction& result) const {
  result = {.probabilities = std::move(result.probabilities)};
  result.probabilities = mean_;
  result.prediction = std::max_element(mean_.begin(), mean_.end()) - mean_.begin();
  result.confidence = mean_[result.prediction];
  for (const double p : mean_) {
    if (p != 0) result.entropy -= p * std::log(p);
  }
  for (Index draw = 0; draw < draws(); ++draw) {
    for (Index k = 0; k < classes(); ++k) {
      const double p = probabilities_[draw * classes() + k];
      if (p != 0) result.expected_entropy -= p * log_probabilities_[draw * classes() + k];
      result.aleatoric += p * (1 - p);
      result.epistemic += (p - mean_[k]) * (p - mean_[k]);
    }
  }
  result.expected_entropy /= draws();
  result.aleatoric /= draws();
  result.epistemic /= draws();
  // Only rounding makes the difference negative. In this order, max keeps a NaN.
  result.mutual_information = std::max(result.entropy - result.expected_entropy, 0.0);
}

UncertaintyMatrices ClassMixture::matrices() const {
  const Index size = classes();
  std::vector<double> aleatoric(size * size);
  std::vector<double> epistemic(size * size);
  for (Index draw = 0; draw < draws(); ++draw) {
    const std::span p = std::span(probabilities_).subspan(draw * size, size);
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < size; ++j) {
        aleatoric[i * size + j] += p[i] * ((i == j ? 1 : 0) - p[j]) / draws();
        epistemic[i * size + j] += (p[i] - mean_[i]) * (p[j] - mean_[j]) / draws();
      }
    }
  }
  return {.aleatoric = Tensor({size, size}, std::move(aleatoric)),
          .epistemic = Tensor({size, size}, std::move(epistemic))};
}

double ClassMixture::log_probability(Index label) const {
  return log_mean_exp(std::span(log_probabilities_).subspan(label), classes());
}

std::vector<double> ClassMixture::log_probabilities() const {
  std::vector<double> logs;
  log_probabilities(logs);
  return logs;
}

void ClassMixture::log_probabilities(std::vector<double>& logs) const {
  logs.resize(classes());
  for (Index k = 0; k < classes(); ++k) {
    logs[k] = mean_[k] > 1e-290 ? std::log(mean_[k]) : log_probability(k);
  }
}

}  // namespace dubito
