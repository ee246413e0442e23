#include "report/summary.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "core/shape.h"
#include "criticism/subgroups.h"
#include "report/markup.h"

namespace dubito {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

std::vector<Subgroup> of_one_repeat(const std::vector<Subgroup>& groups, Index repeats) {
  std::vector<Subgroup> pooled = merged(groups);
  for (Subgroup& group : pooled) {
    group.rows = divide_up(group.rows, repeats);
    group.effective_rows /= repeats;
  }
  return pooled;
}

}  // namespace

Spread spread_of(std::span<const double> values) {
  Spread spread;
  double sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++spread.count;
  }
  if (spread.count > 0) spread.mean = sum / spread.count;
  if (spread.count < 2) return spread;

  double squares = 0;
  for (const double value : values) {
    if (!std::isnan(value)) squares += (value - spread.mean) * (value - spread.mean);
  }
  spread.error = std::sqrt(squares / (spread.count - 1) / spread.count);
  return spread;
}

double score_of(const Scores& scores, std::string_view key) {
  return find_score(scores, key).value_or(nan);
}

std::string failure_of(const Trial& trial) {
  if (!trial.failure.empty()) return trial.failure;
  return find_score(trial.clean.scores, "nll") ? "" : "Some of its predictions are not numbers.";
}

Spread MethodSummary::over_trials(const std::function<double(const Trial&)>& value) const {
  std::vector<double> values;
  values.reserve(trials.size());
  for (const Trial* trial : trials) values.push_back(value(*trial));
  return spread_of(values);
}

Spread MethodSummary::score(std::string_view key) const {
  return over_trials([&](const Trial& trial) { return score_of(trial.clean.scores, key); });
}

Scores MethodSummary::pooled(Scores (*pool)(Assessments)) const {
  std::map<Index, std::vector<const Assessment*>> by_repeat;
  for (const Trial* trial : trials) by_repeat[trial->repeat].push_back(&trial->clean);
  std::map<std::string, std::vector<double>> values;
  for (const auto& [repeat, splits] : by_repeat) {
    for (const auto& [key, value] : pool(splits)) values[key].push_back(value);
  }
  Scores means;
  for (const auto& [key, each] : values) means.push_back({key, spread_of(each).mean});
  return means;
}

Spread MethodSummary::seconds() const {
  return over_trials([](const Trial& trial) { return trial.seconds.value_or(nan); });
}

Index MethodSummary::repeats() const {
  std::set<Index> distinct;
  for (const Trial* trial : trials) distinct.insert(trial->repeat);
  return std::ssize(distinct);
}

double MethodSummary::rows() const {
  double total = 0;
  for (const Trial* trial : trials) total += trial->clean.rows;
  return total / repeats();
}

double MethodSummary::effective_rows() const {
  double total = 0;
  for (const Trial* trial : trials) total += trial->clean.rows * trial->clean.efficiency;
  return total / repeats();
}

std::vector<Subgroup> MethodSummary::classes() const {
  std::vector<Subgroup> all;
  for (const Trial* trial : trials) {
    std::ranges::copy(trial->clean.classes, std::back_inserter(all));
  }
  return of_one_repeat(all, repeats());
}

std::vector<Subgroup> MethodSummary::tenths(std::size_t target) const {
  std::vector<Subgroup> all;
  for (const Trial* trial : trials) {
    if (target >= trial->clean.tenths.size()) continue;
    std::ranges::copy(trial->clean.tenths[target], std::back_inserter(all));
  }
  return of_one_repeat(all, repeats());
}

std::vector<double> MethodSummary::severities(std::string_view shift) const {
  std::set<double> distinct;
  for (const Trial* trial : trials) {
    for (const ShiftedScores& level : trial->shifted) {
      if (level.shift == shift) distinct.insert(level.severity);
    }
  }
  return {distinct.begin(), distinct.end()};
}

Spread MethodSummary::shifted_score(std::string_view shift, double severity,
                                    std::string_view key) const {
  return over_trials([&](const Trial& trial) {
    for (const ShiftedScores& level : trial.shifted) {
      if (level.severity == severity && level.shift == shift) return score_of(level.scores, key);
    }
    return nan;
  });
}

std::string display_name(const MethodTrials& contender) { return shortened(contender.name, 22); }

std::string class_name(const Report& report, Index label) {
  return shortened(report.classes.at(label), 14);
}

std::vector<MethodSummary> summarise(const Report& report) {
  std::vector<MethodSummary> summaries;
  for (std::size_t i = 0; i < report.contenders.size(); ++i) {
    MethodSummary summary{.name = display_name(report.contenders[i]), .pen = nth_pen(i)};
    for (const Trial& trial : report.contenders[i].trials) {
      if (failure_of(trial).empty()) {
        summary.trials.push_back(&trial);
      } else {
        ++summary.failures;
      }
    }
    if (!summary.trials.empty()) summaries.push_back(std::move(summary));
  }
  return summaries;
}

std::vector<MethodSummary> ranked(std::vector<MethodSummary> summaries) {
  // A mean that omits failed trials may omit the hardest splits.
  std::ranges::stable_sort(summaries, {}, [](const MethodSummary& summary) {
    const Spread nll = summary.score("nll");
    return std::pair(summary.failures > 0, nll ? nll.mean : HUGE_VAL);
  });
  return summaries;
}

std::vector<std::string> shifts_of(std::span<const MethodSummary> summaries) {
  std::vector<std::string> shifts;
  for (const MethodSummary& summary : summaries) {
    for (const ShiftedScores& level : summary.first().shifted) {
      if (std::ranges::count(shifts, level.shift) == 0) shifts.push_back(level.shift);
    }
  }
  return shifts;
}

}  // namespace dubito
