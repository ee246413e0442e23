#include "app/compare/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/describe.h"
#include "app/evaluate/trial_text.h"
#include "report/summary.h"

namespace dubito {
namespace {

/// Empty for what is absent or NaN.
std::string number_cell(std::optional<double> value) {
  return value && !std::isnan(*value) ? fmt::format("{}", *value) : "";
}

std::vector<std::string> all_keys(const std::vector<MethodTrials>& contenders) {
  std::vector<std::string> keys;
  for (const MethodTrials& contender : contenders) {
    for (const Trial& trial : contender.trials) {
      for (const Score& score : trial.clean.scores) {
        if (std::ranges::count(keys, score.key) == 0) keys.push_back(score.key);
      }
    }
  }
  return keys;
}

std::string mean_and_error(const std::vector<double>& values) {
  const auto [count, mean, error] = spread_of(values);
  if (count < 2) return four_digits(mean);
  return four_digits(mean) + " +/- " +
         (error < 100 ? fmt::format("{:.2g}", error) : four_digits(error));
}

}  // namespace

std::string results_csv(const std::vector<MethodTrials>& contenders) {
  const std::vector<std::string> keys = all_keys(contenders);
  std::string csv = "method,repeat,split,shift,severity,seconds,rows";
  for (const std::string& key : keys) csv += ',' + key;
  csv += '\n';
  for (const auto& [method, trials] : contenders) {
    for (const Trial& trial : trials) {
      if (!trial.failure.empty()) continue;
      std::vector<ShiftedScores> levels{{"none", 0, trial.clean.scores}};
      levels.insert(levels.end(), trial.shifted.begin(), trial.shifted.end());
      for (const auto& [shift, severity, scores] : levels) {
        csv += fmt::format("{},{},{},{},{:.6g},{:.6g},{}", method, trial.repeat, trial.split, shift,
                           severity, *trial.seconds, trial.clean.rows);
        for (const std::string& key : keys) csv += ',' + number_cell(find_score(scores, key));
        csv += '\n';
      }
    }
  }
  return csv;
}

std::string associations_csv(const std::vector<MethodTrials>& contenders) {
  std::string csv = "method,repeat,split,shift,first,second,pearson,cosine\n";
  for (const auto& [method, trials] : contenders) {
    for (const Trial& trial : trials) {
      for (const auto& [shift, first, second, pearson, cosine] : associations(trial.shifted)) {
        csv += fmt::format("{},{},{},{},{},{},{},{}\n", method, trial.repeat, trial.split, shift,
                           first, second, number_cell(pearson), number_cell(cosine));
      }
    }
  }
  return csv;
}

std::string summary_table(const Report& report) {
  using Words = std::vector<std::string>;
  const Words keys = report.classes.empty() ? Words{"rmse", "nll", "coverage", "seconds"}
                                            : Words{"accuracy", "nll", "ece", "seconds"};
  std::vector<Words> lines{{"method"}};
  lines.front().insert(lines.front().end(), keys.begin(), keys.end());
  for (const auto& [method, trials] : report.contenders) {
    Words& line = lines.emplace_back(Words{method});
    for (const std::string& key : keys) {
      std::vector<double> values;
      for (const Trial& trial : trials) {
        const auto value = key == "seconds" ? trial.seconds : find_score(trial.clean.scores, key);
        if (value) values.push_back(*value);
      }
      line.push_back(mean_and_error(values));
    }
  }
  return aligned(lines);
}

}  // namespace dubito
