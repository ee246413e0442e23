#include "app/scorecard.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "app/blocks.h"
#include "app/describe.h"
#include "core/text.h"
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
  std::vector<Scores> sums{};
  std::vector<double> mean_logits{};
};

BlockScores score_block(const Predictive& block, const Tensor& observed, double level) {
  BlockScores scored;
  if (block.family == "categorical") {
    scored.sums.push_back(listed(score_classes(block, observed)));
    constexpr double least = std::numeric_limits<double>::min();
    for (const ClassPrediction& row : summarise_classes(block)) {
      for (const double probability : row.probabilities) {
        scored.mean_logits.push_back(std::log(std::max(probability, least)));
      }
    }
  } else {
    const RegressionScores all = score_regression(block, observed, level);
    scored.sums.push_back(listed(all, level));
    for (const RegressionScores& own : all.targets) scored.sums.push_back(listed(own, level));
  }
  for (Scores& scores : scored.sums) {
    for (Scorecard::Score& score : scores) score.value *= static_cast<double>(observed.shape()[0]);
  }
  return scored;
}

std::string rounded(double value) {
  const bool is_large = std::abs(value) >= 1e3 && std::abs(value) < 1e12;
  return is_large ? fmt::format("{:.0f}", value) : fmt::format("{:#.4g}", value);
}

std::string json_members(const Scores& scores) {
  std::vector<std::string> members;
  for (const auto& [key, value, meaning] : scores) {
    members.push_back(std::isfinite(value) ? fmt::format("\"{}\": {}", key, value)
                                           : fmt::format("\"{}\": null", key));
  }
  return fmt::format("{}", fmt::join(members, ", "));
}

/// In ASCII, every control character is escaped.
std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/true,
                                   nlohmann::json::error_handler_t::replace);
}

}  // namespace

void Scorecard::add(const Predictive& predictive, std::span<const double> targets) {
  const Index width = std::max<Index>(std::ssize(target_names_), 1);
  const Index rows = std::ssize(targets) / width;
  const Tensor observed(width > 1 ? Shape{rows, width} : Shape{rows},
                        std::vector(targets.begin(), targets.end()));
  const auto score = [&](const Predictive& block, Index first, Index count) {
    return score_block(block, observed.rows(first, count), level_);
  };
  for (BlockScores& block : map_blocks(predictive, threads_, score)) {
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      for (std::size_t i = 0; i < sums_[k].size(); ++i) block.sums[k][i].value += sums_[k][i].value;
    }
    sums_ = std::move(block.sums);
    mean_logits_.insert(mean_logits_.end(), block.mean_logits.begin(), block.mean_logits.end());
  }
  if (!mean_logits_.empty()) labels_.insert(labels_.end(), targets.begin(), targets.end());
  rows_ += rows;
}

double Scorecard::calibration_error() const {
  const Tensor logits({rows_, 1, std::ssize(mean_logits_) / rows_}, ElementType::float64,
                      std::as_bytes(std::span(mean_logits_)), nullptr);
  return score_classes({"categorical", {{"logits", logits}}}, Tensor({rows_}, labels_)).ece;
}

Scores Scorecard::finished(Scores sums) const {
  for (Score& score : sums) {
    score.value /= static_cast<double>(rows_);
    if (score.key == "rmse") score.value = std::sqrt(score.value);
    if (score.key == "ece") score.value = calibration_error();
  }
  return sums;
}

std::string Scorecard::text() const {
  std::vector<std::vector<std::string>> lines{{"rows", std::to_string(rows_)}};
  std::vector<std::vector<std::string>> by_target{{"target"}};
  for (const auto& [key, value, meaning] : scores()) {
    lines.push_back({std::string(key), rounded(value), meaning});
    by_target.front().emplace_back(key);
  }
  if (sums_.size() == 1) return aligned(lines);
  for (std::size_t k = 1; k < sums_.size(); ++k) {
    by_target.push_back({in_quotes(target_names_[k - 1])});
    for (const Score& score : finished(sums_[k])) by_target.back().push_back(rounded(score.value));
  }
  return fmt::format("{}\n{}", aligned(lines), aligned(by_target));
}

std::string Scorecard::json() const {
  std::string json = fmt::format("{{\"rows\": {}, {}", rows_, json_members(scores()));
  std::vector<std::string> targets;
  for (std::size_t k = 1; k < sums_.size(); ++k) {
    targets.push_back(fmt::format("{}: {{{}}}", json_string(target_names_[k - 1]),
                                  json_members(finished(sums_[k]))));
  }
  if (!targets.empty()) json += fmt::format(", \"targets\": {{{}}}", fmt::join(targets, ", "));
  return json + "}\n";
}

}  // namespace dubito
