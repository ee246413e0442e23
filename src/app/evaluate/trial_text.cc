#include "app/evaluate/trial_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "app/describe.h"
#include "app/evaluate/subgroup_text.h"
#include "core/text.h"

namespace dubito {
namespace {

using OrderedJson = nlohmann::ordered_json;
using Lines = std::vector<std::vector<std::string>>;

std::string cell(const Scores& scores, std::string_view key) {
  const std::optional<double> value = find_score(scores, key);
  return value ? four_digits(*value) : "-";
}

/// Empty for a score that is shown elsewhere.
std::string meaning(std::string_view key, const Scores& scores, double level) {
  const auto beside = [&](const char* text, const char* other, const char* whose) {
    return find_score(scores, other) ? fmt::format("{} ({}: {})", text, whose, cell(scores, other))
                                     : text;
  };
  const std::map<std::string_view, std::string> meanings{
      {"accuracy", beside("share classified rightly", "baseline_accuracy", "the commonest class")},
      {"rmse", beside("root mean squared error", "baseline_rmse", "always the mean")},
      {"mae", "mean absolute error"},
      {"bias", "mean of the prediction less the truth"},
      {"auroc", "how well the probability ranks the second class above the first"},
      {"average_precision",
       beside("mean precision over that class's rows", "baseline_average_precision", "guessing")},
      {"nll", "mean negative log-likelihood of the truth"},
      {"brier", "mean squared error of the probabilities"},
      {"ece", fmt::format("mean gap between confidence and accuracy (95%: {} to {})",
                          cell(scores, "ece_low"), cell(scores, "ece_high"))},
      {"ece_floor", "the ece that a perfectly calibrated model would get on so many rows"},
      {"ece_equal_mass", "ece with as many rows in each bin"},
      {"confidence", "mean probability of the predicted class"},
      {"entropy", "total uncertainty, in nats"},
      {"expected_entropy", "its part from noise in the data"},
      {"mutual_information", "its part from doubt about the model"},
      {"aleatoric", "variance from noise in the data"},
      {"epistemic", "variance from doubt about the model"},
      {"set_coverage", fmt::format("share of the rows within their {:g}% set", 100 * level)},
      {"set_size", "mean size of those sets"},
      {"crps", "continuous ranked probability score"},
      {"coverage", fmt::format("share of the rows within their {:g}% interval", 100 * level)},
      {"randomised_coverage", "the same, counting a value on an end only in part"},
      {"joint_coverage", "share of the rows with every target within their joint region"},
      {"interval_width", "mean width of those intervals"},
      {"calibration_error", "mean gap between level and coverage, over all levels"}};
  return meanings.contains(key) ? meanings.at(key) : "";
}

std::string score_lines(const Assessment& assessment, double level) {
  Lines lines{{"rows", std::to_string(assessment.rows)}};
  for (const auto& [key, value] : assessment.scores) {
    const std::string text = meaning(key, assessment.scores, level);
    if (!text.empty()) lines.push_back({key, four_digits(value), text});
  }
  return aligned(lines);
}

/// A line for each of `sets`, of those of `keys` that they have.
std::string score_table(Lines lines, const std::vector<Scores>& sets,
                        const std::vector<std::string>& keys) {
  for (const std::string& key : keys) {
    if (std::ranges::count(sets.front(), key, &Score::key) == 0) continue;
    lines.front().push_back(key);
    for (std::size_t i = 0; i < sets.size(); ++i) lines[i + 1].push_back(cell(sets[i], key));
  }
  return '\n' + aligned(lines);
}

std::string target_lines(const Assessment& assessment, const std::vector<std::string>& targets) {
  if (assessment.targets.empty()) return "";
  Lines lines{{"target"}};
  for (const std::string& name : targets) lines.push_back({in_quotes(name)});
  return score_table(lines, assessment.targets,
                     {"rmse", "nll", "crps", "coverage", "interval_width", "mae", "bias"});
}

std::string auroc_lines(const Scores& scores) {
  constexpr std::string_view prefix = "error_auroc_";
  const bool has_ood = std::ranges::any_of(
      scores, [](const Score& score) { return score.key.starts_with("ood_auroc_"); });
  Lines lines{{"AUROC for spotting", "errors"}};
  if (has_ood) lines.front().emplace_back("--ood rows");
  for (const auto& [key, value] : scores) {
    if (!key.starts_with(prefix)) continue;
    const std::string measure = key.substr(prefix.size());
    lines.push_back({measure, cell(scores, key)});
    if (has_ood) lines.back().push_back(cell(scores, "ood_auroc_" + measure));
  }
  return lines.size() > 1 ? '\n' + aligned(lines) : "";
}

std::string shift_lines(const std::vector<ShiftedScores>& shifted) {
  if (shifted.empty()) return "";
  Lines lines{{"shift", "severity"}};
  std::vector<Scores> sets;
  for (const auto& [shift, severity, scores] : shifted) {
    lines.push_back({shift, fmt::format("{:.4g}", severity)});
    sets.push_back(scores);
  }
  Lines together{{"shift", "across its severities", "Pearson", "cosine"}};
  for (const auto& [shift, first, second, pearson, cosine] : associations(shifted)) {
    together.push_back({shift, fmt::format("{} with {}", first, second), four_digits(pearson),
                        four_digits(cosine)});
  }
  return score_table(lines, sets,
                     {"accuracy", "rmse", "nll", "ece", "coverage", "entropy", "mutual_information",
                      "aleatoric", "epistemic", "std"}) +
         '\n' + aligned(together);
}

OrderedJson with_scores(OrderedJson json, const Scores& scores) {
  for (const auto& [key, value] : scores) json[key] = value;
  return json;
}

}  // namespace

std::string four_digits(double value) {
  if (std::isnan(value)) return "-";
  const bool is_large = std::abs(value) >= 1e3 && std::abs(value) < 1e12;
  return is_large ? fmt::format("{:.0f}", value) : fmt::format("{:#.4g}", value);
}

std::string trial_text(const Trial& trial, const std::vector<std::string>& targets, double level,
                       const std::vector<std::string>& classes) {
  return score_lines(trial.clean, level) + target_lines(trial.clean, targets) +
         subgroup_text(trial.clean, targets, classes) + auroc_lines(trial.clean.scores) +
         shift_lines(trial.shifted);
}

std::string trial_json(const Trial& trial, const std::vector<std::string>& targets,
                       const std::vector<std::string>& classes) {
  const Assessment& clean = trial.clean;
  OrderedJson json = with_scores({{"rows", clean.rows}}, clean.scores);
  for (std::size_t k = 0; k < clean.targets.size(); ++k) {
    json["targets"][targets[k]] = with_scores({}, clean.targets[k]);
  }
  for (const auto& [rows, confidence, accuracy, weight] : clean.reliability) {
    if (rows == 0) continue;
    json["reliability"].push_back(
        {{"rows", rows}, {"confidence", confidence}, {"accuracy", accuracy}});
  }
  for (const auto [level, coverage] : clean.coverage) {
    json["coverage_by_level"].push_back({{"level", level}, {"coverage", coverage}});
  }
  add_subgroups(json, clean, targets, classes);
  for (const auto& [measure, curve] : clean.risk) {
    for (const auto [kept, risk] : curve) {
      json["risk_coverage"][measure].push_back({{"kept", kept}, {"risk", risk}});
    }
  }
  for (const auto& [shift, severity, scores] : trial.shifted) {
    json["shifts"].push_back(with_scores({{"shift", shift}, {"severity", severity}}, scores));
  }
  for (const auto& [shift, first, second, pearson, cosine] : associations(trial.shifted)) {
    json["associations"].push_back({{"shift", shift},
                                    {"first", first},
                                    {"second", second},
                                    {"pearson", pearson},
                                    {"cosine", cosine}});
  }
  // In ASCII, every control character is escaped.
  return json.dump(-1, ' ', /*ensure_ascii=*/true, OrderedJson::error_handler_t::replace) + '\n';
}

}  // namespace dubito
