#include "posterior/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "posterior/class_mixture.h"
#include "posterior/parameters.h"

namespace dubito {
namespace {

double log_add(double a, double b) { return log_mean_exp(std::array{a, b}) + std::log(2.0); }

/// Changes the draws [draws, classes] so that their mean goes from p to q, moving the least mass:
/// a class with q < p gives up the same share in every draw, and the others split what a draw
/// gave up in proportion to q - p. All three are logarithms.
void move_mean(std::span<double> draws, std::span<const double> p, std::span<const double> q) {
  const std::size_t classes = p.size();
  std::vector<double> given(draws.size() / classes);
  double mean_given = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    if (!(q[k] < p[k])) continue;
    const double share = -std::expm1(q[k] - p[k]);
    for (std::size_t draw = 0; draw < given.size(); ++draw) {
      double& own = draws[draw * classes + k];
      given[draw] += share * std::exp(own);
      own += q[k] - p[k];
    }
    mean_given += share * std::exp(p[k]);
  }
  for (double& mass : given) mass = mean_given > 0 ? std::log(mass / mean_given) : 0;
  for (std::size_t k = 0; k < classes; ++k) {
    if (!(q[k] > p[k])) continue;
    const double gain = q[k] + std::log(-std::expm1(p[k] - q[k]));
    for (std::size_t draw = 0; draw < given.size(); ++draw) {
      double& own = draws[draw * classes + k];
      own = log_add(own, gain + given[draw]);
    }
  }
}

/// The temperature acts on the pooled probabilities (Rahaman and Thiery 2021). On each draw's own
/// logits it could not cure the doubt of draws that disagree too much.
Tensor tempered_logits(const Predictive& predictive, double temperature) {
  ClassMixture mixture(predictive);
  const Tensor& logits = predictive.parameters.at("logits");
  std::vector<double> all;
  all.reserve(logits.size());
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    const std::vector<double> pooled = mixture.log_probabilities();
    std::vector<double> wanted = pooled;
    temper(wanted, temperature);
    const std::span<const double> draws = mixture.log_probabilities_by_draw();
    all.insert(all.end(), draws.begin(), draws.end());
    move_mean(std::span(all).last(draws.size()), pooled, wanted);
  }
  return {logits.shape(), std::move(all)};
}

/// Stretches each row's whole mixture about its mean, so both variances grow alike.
void stretch(Predictive& predictive, std::span<const double> factors) {
  Tensor& location = predictive.parameters.at("location");
  Tensor& scale = predictive.parameters.at("scale");
  const Index draws = location.shape()[1];
  const Index targets = std::ssize(factors);
  std::vector<double> locations(location.size());
  std::vector<double> scales(scale.size());
  for (Index row = 0; row < location.shape()[0]; ++row) {
    for (Index target = 0; target < targets; ++target) {
      const auto at = [&](Index draw) { return (row * draws + draw) * targets + target; };
      double mean = 0;
      for (Index draw = 0; draw < draws; ++draw) mean += location[at(draw)] / draws;
      for (Index draw = 0; draw < draws; ++draw) {
        locations[at(draw)] = mean + factors[target] * (location[at(draw)] - mean);
        scales[at(draw)] = factors[target] * scale[at(draw)];
      }
    }
  }
  location = Tensor(location.shape(), std::move(locations));
  scale = Tensor(scale.shape(), std::move(scales));
}

}  // namespace

void temper(std::span<double> log_probabilities, double temperature) {
  for (double& value : log_probabilities) value /= temperature;
  const double log_sum = log_mean_exp(log_probabilities) + std::log(log_probabilities.size());
  for (double& value : log_probabilities) value -= log_sum;
}

Predictive recalibrated(const Calibration& calibration, Predictive predictive) {
  if (predictive.family == "categorical") {
    predictive.parameters.at("logits") = tempered_logits(predictive, calibration.factors.front());
  } else {
    stretch(predictive, calibration.factors);
  }
  return predictive;
}

void check_calibration(const Calibration& calibration, Index classes, Index targets) {
  const auto is_factor = [](double factor) { return std::isfinite(factor) && factor > 0; };
  const auto is_group = [](const std::vector<double>& scores) {
    return std::ranges::none_of(scores, [](double score) { return std::isnan(score); }) &&
           std::ranges::is_sorted(scores);
  };
  if (targets < 1 || std::ssize(calibration.factors) != targets ||
      std::ssize(calibration.scores) != (calibration.by_class ? classes : targets) ||
      calibration.scores.empty() || !std::ranges::all_of(calibration.factors, is_factor) ||
      !std::ranges::all_of(calibration.scores, is_group)) {
    fail("its calibration does not suit what it predicts.");
  }
}

}  // namespace dubito
