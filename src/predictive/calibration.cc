#include "predictive/calibration.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/parameters.h"
#include "predictive/recalibration.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

Tensor tempered_logits(const Predictive& predictive, double temperature) {
  ClassMixture mixture(predictive);
  Tempering tempering;
  const Shape shape{mixture.rows(), predictive.parameters.begin()->second.shape()[1],
                    mixture.classes()};
  std::vector<double> all;
  all.reserve(element_count(shape));
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    const std::span<const double> draws = tempering.apply(mixture, temperature);
    all.insert(all.end(), draws.begin(), draws.end());
  }
  return {shape, std::move(all)};
}

void stretch_rows(Predictive& predictive, std::span<const double> factors) {
  Tensor& location = predictive.parameters.at("location");
  Tensor& scale = predictive.parameters.at("scale");
  const Index draws = location.shape()[1];
  const Index targets = std::ssize(factors);
  std::vector<double> locations(location.size());
  std::vector<double> scales(scale.size());
  std::vector<double> own(2 * draws);
  for (Index row = 0; row < location.shape()[0]; ++row) {
    for (Index target = 0; target < targets; ++target) {
      const auto at = [&](Index draw) { return (row * draws + draw) * targets + target; };
      for (Index draw = 0; draw < draws; ++draw) {
        own[2 * draw] = location[at(draw)];
        own[2 * draw + 1] = scale[at(draw)];
      }
      stretch(own, 2, factors[target]);
      for (Index draw = 0; draw < draws; ++draw) {
        locations[at(draw)] = own[2 * draw];
        scales[at(draw)] = own[2 * draw + 1];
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

Predictive recalibrated(std::span<const double> factors, Predictive predictive) {
  if (predicts_classes(predictive.family)) {
    const Tensor logits = tempered_logits(predictive, factors.front());
    return with_class_logits(std::move(predictive), logits);
  }
  if (const LikelihoodSpec* own = likelihood_of(predictive); own != nullptr && own->is_symmetric) {
    stretch_rows(predictive, factors);
  }
  return predictive;
}

void check_calibration(const Calibration& calibration, Index classes, Index targets) {
  const auto is_factor = [](double factor) { return std::isfinite(factor) && factor > 0; };
  const auto is_group = [](const std::vector<double>& scores) {
    return std::ranges::none_of(scores, [](double score) { return std::isnan(score); }) &&
           std::ranges::is_sorted(scores);
  };
  const auto& split = calibration.class_scores;
  const bool split_suits =
      split.empty() || (!calibration.by_class && std::ssize(split) == classes &&
                        std::ranges::all_of(split, is_group));
  if (!split_suits || targets < 1 || std::ssize(calibration.factors) != targets ||
      std::ssize(calibration.scores) != (calibration.by_class ? classes : targets) ||
      calibration.scores.empty() || !std::ranges::all_of(calibration.factors, is_factor) ||
      !std::ranges::all_of(calibration.scores, is_group)) {
    fail("its calibration does not suit what it predicts.");
  }
}

}  // namespace dubito
