#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "report/findings/findings.h"
#include "report/markup.h"
#include "report/numbers.h"
#include "report/quantities.h"

namespace dubito {
namespace {

/// A loss must be below this share of the baseline's to count as better.
constexpr double clear_gain = 0.97;

double binomial_error(double share, double rows) { return std::sqrt(share * (1 - share) / rows); }

double overall(const MethodSummary& summary, std::string_view key) {
  return score_of(summary.pooled(), key);
}

/// A score in words, as "accuracy is 91.0% against 10.0%".
std::string against(const MethodSummary& summary, std::string_view key) {
  return fmt::format("{} is {} against {}", quantity(key).name, written(key, overall(summary, key)),
                     written(key, overall(summary, fmt::format("baseline_{}", key))));
}

bool loses_less(const MethodSummary& summary, std::string_view key) {
  return overall(summary, key) < clear_gain * overall(summary, fmt::format("baseline_{}", key));
}

bool is_more_accurate(const MethodSummary& summary) {
  const double baseline = overall(summary, "baseline_accuracy");
  return overall(summary, "accuracy") >
         baseline + 2 * binomial_error(baseline, summary.effective_rows());
}

std::optional<Finding> skill(const Report& report, const MethodSummary& summary,
                             const std::string& subject) {
  const double baseline =
      overall(summary, is_regression(report) ? "baseline_rmse" : "baseline_nll");
  if (std::isnan(baseline)) return std::nullopt;
  if (baseline == 0) {
    return Finding{Tone::doubtful, subject + " cannot be compared with guessing.",
                   "Every row has the same target."};
  }
  const std::string evidence =
      is_regression(report)
          ? against(summary, "rmse") + " for always predicting the mean."
          : fmt::format("{} for the commonest class, and {} for the class frequencies.",
                        heading(against(summary, "accuracy")), against(summary, "nll"));
  if (!beats_guessing(report, summary)) {
    return Finding{Tone::bad, subject + " is no better than guessing.",
                   evidence + " Do not rely on it, however well calibrated it looks."};
  }
  if (!is_regression(report) && !loses_less(summary, "nll")) {
    return Finding{Tone::bad, subject + " beats guessing, but its probabilities do not.", evidence};
  }
  return Finding{Tone::good, subject + " is better than guessing.", evidence};
}

/// `excess` is how far the confidence is above what was achieved.
Finding miscalibrated(double excess, bool slight, const std::string& evidence) {
  return {
      slight ? Tone::doubtful : Tone::bad,
      fmt::format("It is {}{}confident.", slight ? "slightly " : "", excess > 0 ? "over" : "under"),
      evidence};
}

Finding too_few_rows(const std::string& evidence) {
  return {Tone::doubtful, "Its calibration cannot be judged on so few rows.", evidence};
}

std::optional<Finding> class_calibration(const MethodSummary& summary) {
  const Scores pooled = summary.pooled(pooled_calibration);
  const double ece = score_of(pooled, "ece");
  const double floor = score_of(pooled, "ece_floor");
  const double ceiling = score_of(pooled, "ece_floor_high");
  const double confidence = overall(summary, "confidence");
  const double accuracy = overall(summary, "accuracy");
  if (std::isnan(ece + floor + ceiling + confidence + accuracy)) return std::nullopt;

  const std::string evidence = fmt::format(
      "Mean confidence is {} for an accuracy of {}. ECE is {}, where a perfectly calibrated model "
      "would score about {}, and up to {}.",
      written("confidence", confidence), written("accuracy", accuracy), percent(ece, 2),
      percent(floor, 2), percent(ceiling, 2));
  if (ece <= ceiling) {
    if (ceiling > 0.1) return too_few_rows(evidence);
    return Finding{Tone::good, "It is calibrated, as far as these rows can tell.", evidence};
  }
  const bool slight = ece - floor < 0.02;
  if (std::abs(confidence - accuracy) >= (ece - floor) / 2) {
    return miscalibrated(confidence - accuracy, slight, evidence);
  }
  return Finding{slight ? Tone::doubtful : Tone::bad,
                 "It is overconfident on some rows and underconfident on others.", evidence};
}

std::optional<Finding> interval_calibration(const Report& report, const MethodSummary& summary) {
  const Spread held = summary.score("coverage");
  if (!held) return std::nullopt;
  const Spread randomised = summary.score("randomised_coverage");
  const bool has_ties = randomised.count == held.count;
  const Spread coverage = has_ties ? randomised : held;
  const double reach =
      2 * std::fmax(binomial_error(report.level, summary.effective_rows()), coverage.error);
  const std::string evidence = fmt::format(
      "Its {} intervals hold {} of the actual values{}, where chance allows {} to {}.",
      exact_percent(report.level), percent(held.mean),
      has_ties ? fmt::format(". Counting those on an end only in part, that is {}",
                             percent(coverage.mean))
               : "",
      percent(std::max(0.0, report.level - reach)), percent(std::min(1.0, report.level + reach)));
  const double excess = report.level - coverage.mean;
  if (const auto tenth = tenth_shortfall(report, summary); tenth && excess <= reach) {
    return Finding{tenth->tone, "Its intervals fall short for some predictions.",
                   evidence + ' ' + tenth->evidence};
  }
  if (std::abs(excess) > reach) {
    return miscalibrated(excess, std::abs(excess) < 0.3 * (1 - report.level), evidence);
  }
  if (reach > 0.1) return too_few_rows(evidence);
  // Chance alone gives a mean gap of about 0.3 / sqrt(rows).
  const double mean_gap = overall(summary, "calibration_error");
  if (mean_gap > std::max(0.03, 1 / std::sqrt(summary.effective_rows()))) {
    return Finding{Tone::doubtful, "Its intervals are calibrated at this level, but not at others.",
                   fmt::format("{} Over all levels, coverage is off by {} on average.", evidence,
                               percent(mean_gap))};
  }
  return Finding{Tone::good, "Its intervals are calibrated, as far as these rows can tell.",
                 evidence};
}

std::optional<Finding> conformal_sets(const Report& report, const MethodSummary& summary) {
  const Spread coverage = summary.score("set_coverage");
  if (!coverage) return std::nullopt;
  const std::string evidence =
      fmt::format("Its {} sets hold the true class for {} of the rows, with {} classes on average.",
                  exact_percent(report.level), percent(coverage.mean),
                  with_decimals(summary.score("set_size").mean, 2));
  if (const auto of_class = class_shortfall(report, summary)) {
    return Finding{of_class->tone, "Its conformal sets fall short for some classes.",
                   evidence + ' ' + of_class->evidence};
  }
  // The threshold was itself estimated, which about doubles the variance.
  if (coverage.mean < report.level - 3 * binomial_error(report.level, summary.effective_rows())) {
    return Finding{Tone::doubtful, "Its conformal sets fall short.", evidence};
  }
  // This need be no fault: a class's misses are by design the rows that make it least probable.
  if (const auto tenth = tenth_shortfall(report, summary)) {
    return Finding{Tone::neutral, "Its conformal sets reach their level on average, but unevenly.",
                   evidence + ' ' + tenth->evidence};
  }
  return Finding{Tone::good, "Its conformal sets hold.", evidence};
}

std::string_view total_uncertainty(const Report& report) {
  return is_regression(report) ? "std" : "entropy";
}

/// Judged by the total uncertainty, since the best of six measures would flatter.
std::optional<Finding> detection(const Report& report, const MethodSummary& summary,
                                 std::string_view prefix, std::string_view spotted) {
  const auto auroc = [&](std::string_view measure) {
    return summary.score(fmt::format("{}_auroc_{}", prefix, measure)).mean;
  };
  const std::string_view total = total_uncertainty(report);
  if (std::isnan(auroc(total))) return std::nullopt;
  std::string evidence = fmt::format("The AUROC of {} is {}, where 0.5 is chance.",
                                     quantity(total).name, with_decimals(auroc(total), 3));
  std::string_view best = total;
  for (const std::string_view measure : measures(report)) {
    if (auroc(measure) > auroc(best)) best = measure;
  }
  if (auroc(best) > auroc(total) + 0.03) {
    evidence += fmt::format(" {} does better, with {}.", heading(quantity(best).name),
                            with_decimals(auroc(best), 3));
  }
  if (auroc(total) >= 0.8) {
    return Finding{Tone::good, fmt::format("Its uncertainty spots {} well.", spotted), evidence};
  }
  if (auroc(total) >= 0.6) {
    return Finding{Tone::doubtful, fmt::format("Its uncertainty partly spots {}.", spotted),
                   evidence};
  }
  return Finding{Tone::bad, fmt::format("Its uncertainty does not spot {}.", spotted), evidence};
}

/// Judged where the shift does the most harm, which for rotation is seldom the largest angle.
std::optional<Finding> under_shift(const Report& report, const MethodSummary& summary,
                                   const std::string& shift) {
  const std::vector<double> severities = summary.severities(shift);
  if (severities.size() < 2) return std::nullopt;
  const bool regression = is_regression(report);
  const std::string_view quality = regression ? "rmse" : "accuracy";
  const std::string_view total = total_uncertainty(report);
  const auto at = [&](double severity, std::string_view key) {
    return summary.shifted_score(shift, severity, key).mean;
  };
  const auto error_at = [&](double severity) {
    return regression ? at(severity, quality) : 1 - at(severity, quality);
  };
  const double clean = severities.front();
  const double worst = std::ranges::max(severities, {}, error_at);
  if (std::isnan(at(worst, quality) + at(worst, total) + at(clean, total))) return std::nullopt;

  const auto change = [&](std::string_view key) {
    return fmt::format("{} goes from {} to {}", quantity(key).name, written(key, at(clean, key)),
                       written(key, at(worst, key)));
  };
  const std::string name = shortened(shift, 12);
  const std::string_view promise = regression ? "coverage" : "confidence";
  const std::string evidence =
      fmt::format("At its worst, {}, {} and {}.", change(quality), change(total), change(promise));
  if (error_at(worst) <= 1.1 * error_at(clean)) {
    return Finding{Tone::neutral, fmt::format("{} hardly harms it.", heading(name)), evidence};
  }
  if (at(worst, total) < 1.1 * at(clean, total)) {
    return Finding{Tone::bad, fmt::format("Its uncertainty does not rise under {}.", name),
                   evidence};
  }
  const double excess =
      regression ? report.level - at(worst, promise) : at(worst, promise) - at(worst, quality);
  if (excess > 0.1) {
    return Finding{Tone::doubtful,
                   fmt::format("Its uncertainty rises under {}, but not enough.", name), evidence};
  }
  return Finding{Tone::good, fmt::format("Its uncertainty keeps pace with {}.", name), evidence};
}

}  // namespace

bool beats_guessing(const Report& report, const MethodSummary& summary) {
  if (is_regression(report)) return !summary.score("baseline_rmse") || loses_less(summary, "rmse");
  return !summary.score("baseline_nll") || loses_less(summary, "nll") || is_more_accurate(summary);
}

std::vector<Finding> model_findings(const Report& report, const MethodSummary& summary,
                                    const std::string& subject) {
  std::vector<std::optional<Finding>> candidates{
      is_regression(report) ? interval_calibration(report, summary) : class_calibration(summary),
      conformal_sets(report, summary),
      detection(report, summary, "error",
                is_regression(report) ? "its worst errors" : "its errors"),
      detection(report, summary, "ood", "the second data set")};
  for (const std::string& shift : shifts_of({&summary, 1})) {
    candidates.push_back(under_shift(report, summary, shift));
  }

  std::vector<Finding> found;
  if (const auto first = skill(report, summary, subject)) found.push_back(*first);
  // Predicting the class frequencies is perfectly calibrated, and useless.
  const bool only_faults = !beats_guessing(report, summary);
  for (const std::optional<Finding>& candidate : candidates) {
    if (candidate && (!only_faults || candidate->tone == Tone::bad)) found.push_back(*candidate);
  }
  return found;
}

}  // namespace dubito
