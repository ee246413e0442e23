#include "app/scorecard.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "app/blocks.h"
#include "app/describe.h"
#include "dubito/scores.h"
#include "dubito/uncertainty.h"

namespace dubito {
namespace {

using Scores = std::vector<Scorecard::Score>;

Scores listed(const ClassScores& scores) {
  return {{"accuracy", scores.accuracy, "share of the rows classified rightly"},
          {"nll", scores.nll, "mean negative log-probability of the true class"},
          {"brier", scores.brier, "mean squared error of the probabilities"},
          {"ece", scores.ece, "mean gap between confidence and accuracy"},
          {"entropy", scores.entropy, "total uncertainty, in nats"},
          {"expected_entropy", scores.expected_entropy, "its part from noise in the data"},
          {"mutual_information", scores.mutual_information, "its part from doubt about the model"},
          {"aleatoric", scores.aleatoric, "variance from noise in the data"},
          {"epistemic", scores.epistemic, "variance from doubt about the model"}};
}

Scores listed(const RegressionScores& scores, double level) {
  return {{"rmse", scores.rmse * scores.rmse, "root mean squared error"},
          {"nll", scores.nll, "mean negative log-density of the true value"},
          {"crps", scores.crps, "continuous ranked probability score"},
          {"coverage", scores.coverage,
           fmt::format("share of the rows within their {:g}% interval", 100 * level)},
          {"interval_width", scores.interval_width, "mean width of those intervals"}};
}

struct BlockScores {
  Scores sums{};
  std::vector<double> mean_logits{};
};

BlockScores score_block(const Predictive& block, std::span<const double> targets, double level) {
  const Tensor observed({std::ssize(targets)}, std::vector(targets.begin(), targets.end()));
  BlockScores scored;
  if (block.family == "categorical") {
    scored.sums = listed(score_classes(block, observed));
    constexpr double least = std::numeric_limits<double>::min();
    for (const ClassPrediction& row : summarise_classes(block)) {
      for (const double probability : row.probabilities) {
        scored.mean_logits.push_back(std::log(std::max(probability, least)));
      }
    }
  } else {
    scored.sums = listed(score_regression(block, observed, level), level);
  }
  for (Scorecard::Score& score : scored.sums) score.value *= static_cast<double>(targets.size());
  return scored;
}

}  // namespace

void Scorecard::add(const Predictive& predictive, std::span<const double> targets) {
  const auto score = [&](const Predictive& block, Index first, Index count) {
    return score_block(block, targets.subspan(first, count), level_);
  };
  for (BlockScores& block : map_blocks(predictive, threads_, score)) {
    for (std::size_t i = 0; i < sums_.size(); ++i) block.sums[i].value += sums_[i].value;
    sums_ = std::move(block.sums);
    mean_logits_.insert(mean_logits_.end(), block.mean_logits.begin(), block.mean_logits.end());
  }
  if (!mean_logits_.empty()) labels_.insert(labels_.end(), targets.begin(), targets.end());
  rows_ += std::ssize(targets);
}

double Scorecard::calibration_error() const {
  const Tensor logits({rows_, 1, std::ssize(mean_logits_) / rows_}, ElementType::float64,
                      std::as_bytes(std::span(mean_logits_)), nullptr);
  return score_classes({"categorical", {{"logits", logits}}}, Tensor({rows_}, labels_)).ece;
}

Scores Scorecard::scores() const {
  Scores scores = sums_;
  for (Score& score : scores) {
    score.value /= static_cast<double>(rows_);
    if (score.key == "rmse") score.value = std::sqrt(score.value);
    if (score.key == "ece") score.value = calibration_error();
  }
  return scores;
}

std::string Scorecard::text() const {
  std::vector<std::vector<std::string>> lines{{"rows", std::to_string(rows_)}};
  for (const auto& [key, value, meaning] : scores()) {
    const bool is_large = std::abs(value) >= 1e3 && std::abs(value) < 1e12;
    lines.push_back({std::string(key),
                     is_large ? fmt::format("{:.0f}", value) : fmt::format("{:#.4g}", value),
                     meaning});
  }
  return aligned(lines);
}

std::string Scorecard::json() const {
  std::string json = fmt::format("{{\"rows\": {}", rows_);
  for (const Score& score : scores()) {
    json += fmt::format(", \"{}\": {}", score.key,
                        std::isfinite(score.value) ? fmt::format("{}", score.value) : "null");
  }
  return json + "}\n";
}

}  // namespace dubito
