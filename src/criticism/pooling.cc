#include "criticism/pooling.h"

#include <cmath>
#include <limits>

#include "criticism/aggregates.h"
#include "criticism/calibration_error.h"

namespace dubito {
namespace {

/// By the parts' total weights, leaving out NaN.
template <class Value>
double pooled_mean(Assessments parts, const Value& value) {
  double sum = 0;
  double weight = 0;
  for (const Assessment* part : parts) {
    const double own = value(*part);
    if (std::isnan(own)) continue;
    sum += part->rows * part->mean_weight * own;
    weight += part->rows * part->mean_weight;
  }
  return sum / weight;
}

double mean_power(Assessments parts, std::string_view key, int power) {
  return pooled_mean(parts, [&](const Assessment& part) {
    return std::pow(find_score(part.scores, key).value_or(std::numeric_limits<double>::quiet_NaN()),
                    power);
  });
}

/// The variance within the parts, and that between their means.
double baseline_rmse(Assessments parts) {
  double variance = mean_power(parts, "baseline_rmse", 2);
  const std::size_t targets = parts.front()->target_means.size();
  for (std::size_t k = 0; k < targets; ++k) {
    const double mean =
        pooled_mean(parts, [&](const Assessment& part) { return part.target_means.at(k); });
    variance += pooled_mean(parts, [&](const Assessment& part) {
      return std::pow(part.target_means[k] - mean, 2) / targets;
    });
  }
  return std::sqrt(variance);
}

double coverage_gap(Assessments parts) {
  const Curve& levels = parts.front()->coverage;
  double sum = 0;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const auto covered = [&](const Assessment& part) { return part.coverage.at(i).y; };
    sum += std::abs(pooled_mean(parts, covered) - levels[i].x);
  }
  return sum / std::ssize(levels);
}

}  // namespace

Scores pooled_scores(Assessments parts) {
  if (parts.size() == 1) return parts.front()->scores;
  std::vector<double> class_counts;
  for (const Assessment* part : parts) {
    class_counts.resize(std::max(class_counts.size(), part->class_counts.size()));
    for (std::size_t k = 0; k < part->class_counts.size(); ++k) {
      class_counts[k] += part->class_counts[k];
    }
  }
  const Scores baselines = class_counts.empty() ? Scores{} : baseline_scores(class_counts);
  const auto pool = [&](const std::string& key) {
    if (key == "rmse") return std::sqrt(mean_power(parts, key, 2));
    if (key == "baseline_rmse") return baseline_rmse(parts);
    if (key == "calibration_error" && !parts.front()->coverage.empty()) return coverage_gap(parts);
    return find_score(baselines, key).value_or(mean_power(parts, key, 1));
  };
  Scores scores = parts.front()->scores;
  for (Score& score : scores) score.value = pool(score.key);
  return scores;
}

Scores pooled_calibration(Assessments parts) {
  const Index bins = std::ssize(parts.front()->reliability);
  if (parts.size() == 1 || bins == 0) return pooled_scores(parts);
  // Rows at their bin's mean confidence have the same bins, and so the same error: to within a
  // row in each bin, if they are weighted.
  std::vector<TopPrediction> predictions;
  for (const Assessment* part : parts) {
    for (const auto& [rows, confidence, accuracy, weight] : part->reliability) {
      const double each = weight > 0 ? weight / rows : 1;
      for (Index i = 0; i < rows; ++i) {
        predictions.push_back({confidence, i + 0.5 < accuracy * rows, each});
      }
    }
  }
  const ErrorSpread spread = calibration_error_spread(predictions, bins);
  return {{"ece", calibration_error(equal_width_bins(predictions, bins))},
          {"ece_floor", spread.floor},
          {"ece_floor_high", spread.floor_high}};
}

}  // namespace dubito
