#pragma once

#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "criticism/pooling.h"
#include "report/drawing/pen.h"
#include "report/report.h"

/// From many trials to one number.
namespace dubito {

/// A mean over trials, with its standard error.
struct Spread {
  Index count = 0;
  double mean = std::numeric_limits<double>::quiet_NaN();
  double error = std::numeric_limits<double>::quiet_NaN();  ///< NaN for fewer than two.

  explicit operator bool() const { return !std::isnan(mean); }
};

/// Leaves out NaN.
Spread spread_of(std::span<const double> values);

/// The score, or NaN.
double score_of(const Scores& scores, std::string_view key);

/// Why the trial has no model worth scoring, or nothing if it has one.
std::string failure_of(const Trial& trial);

/// A contender's sound trials. It refers to the report, and there is at least one.
struct MethodSummary {
  std::string name;  ///< Legible and short.
  Pen pen{};
  std::vector<const Trial*> trials{};
  Index failures = 0;

  const Trial& first() const { return *trials.front(); }

  Spread over_trials(const std::function<double(const Trial&)>& value) const;

  /// On the clean rows.
  Spread score(std::string_view key) const;

  /// The mean over the repeats of pool(a repeat's splits). A verdict reads these.
  Scores pooled(Scores (*pool)(Assessments) = pooled_scores) const;

  Spread seconds() const;

  /// How many repeats there are. They score the same rows, so they add none.
  Index repeats() const;

  /// The rows that one repeat scored, over all its splits.
  double rows() const;

  /// As many rows of equal weight as would tell as much.
  double effective_rows() const;

  /// Pooled over the splits, with the rows of one repeat.
  std::vector<Subgroup> classes() const;
  std::vector<Subgroup> tenths(std::size_t target) const;

  /// In ascending order.
  std::vector<double> severities(std::string_view shift) const;

  Spread shifted_score(std::string_view shift, double severity, std::string_view key) const;
};

/// A contender's name as tables, charts and sentences show it.
std::string display_name(const MethodTrials& contender);

/// Likewise of a class.
std::string class_name(const Report& report, Index label);

/// In the report's order, without the contenders that failed wholly.
std::vector<MethodSummary> summarise(const Report& report);

/// Those that never failed first, and then by NLL.
std::vector<MethodSummary> ranked(std::vector<MethodSummary> summaries);

/// In the order of their first use.
std::vector<std::string> shifts_of(std::span<const MethodSummary> summaries);

inline bool is_regression(const Report& report) { return report.classes.empty(); }

inline bool is_comparison(const Report& report) { return report.contenders.size() > 1; }

}  // namespace dubito
