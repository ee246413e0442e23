#include "report/quantities.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/markup.h"
#include "report/numbers.h"
#include "report/summary.h"

namespace dubito {
namespace {

using enum Better;

constexpr Quantity quantities[]{
    {"accuracy", "accuracy", Unit::fraction, higher, "The share of predictions that are right."},
    {"nll", "NLL", Unit::nats, lower,
     "Negative log-likelihood, the best single score: it punishes both error and misplaced "
     "confidence."},
    {"brier", "Brier score", Unit::none, lower, "The squared error of the probabilities."},
    {"ece", "ECE", Unit::fraction, lower,
     "Expected calibration error: the mean gap between confidence and accuracy."},
    {"ece_equal_mass", "equal-mass ECE", Unit::fraction, lower,
     "The same, in bins that hold equally many rows."},
    {"ece_floor", "ECE floor", Unit::fraction, neither,
     "What a perfectly calibrated model would score on so many rows."},
    {"aurc", "AURC", Unit::none, lower, "The area under the curve of risk against coverage."},
    {"set_coverage", "set coverage", Unit::fraction, at_level,
     "The share of conformal sets that hold the true class."},
    {"set_size", "set size", Unit::none, lower, "The mean number of classes in a conformal set."},
    {"rmse", "RMSE", Unit::target, lower, "The root mean square error of the predicted mean."},
    {"mae", "MAE", Unit::target, lower, "The mean absolute error of the predicted mean."},
    {"bias", "bias", Unit::target, neither, "The mean of the prediction less the actual value."},
    {"auroc", "AUROC", Unit::none, higher,
     "How well the probability ranks the second class above the first; 0.5 is chance."},
    {"average_precision", "average precision", Unit::none, higher,
     "The area under the curve of precision against recall, for the second class."},
    {"crps", "CRPS", Unit::target, lower,
     "Continuous ranked probability score: like absolute error, for a whole distribution."},
    {"coverage", "coverage", Unit::fraction, at_level,
     "The share of intervals that hold the actual value."},
    {"interval_width", "interval width", Unit::target, neither,
     "Narrow is good if coverage holds."},
    {"calibration_error", "calibration error", Unit::fraction, lower,
     "The mean gap between coverage and level, over all levels."},
    {"confidence", "confidence", Unit::fraction},
    {"entropy", "entropy", Unit::nats},
    {"expected_entropy", "expected entropy", Unit::nats},
    {"mutual_information", "mutual information", Unit::nats},
    {"aleatoric", "aleatoric uncertainty"},
    {"epistemic", "epistemic uncertainty"},
    {"std", "predicted sd", Unit::target},
    {"aleatoric_variance", "aleatoric variance", Unit::target_squared},
    {"epistemic_variance", "epistemic variance", Unit::target_squared},
};

std::string unit_name(Unit unit, const Report& report) {
  if (unit == Unit::target) {
    const bool name_fits =
        report.targets.size() == 1 && text_width(legible(report.targets[0])) <= 4;
    return name_fits ? fmt::format("units of {}", report.targets[0]) : "target's units";
  }
  if (unit == Unit::target_squared) return "squared units";
  return unit == Unit::nats ? "nats" : "";
}

}  // namespace

Quantity quantity(std::string_view key) {
  const auto* found = std::ranges::find(quantities, key, &Quantity::key);
  return found == std::end(quantities) ? Quantity{key, key} : *found;
}

std::span<const std::string_view> measures(const Report& report) {
  static constexpr std::array<std::string_view, 6> of_classes{
      "confidence", "entropy", "expected_entropy", "mutual_information", "aleatoric", "epistemic"};
  static constexpr std::array<std::string_view, 3> of_numbers{"std", "aleatoric_variance",
                                                              "epistemic_variance"};
  if (is_regression(report)) return of_numbers;
  return of_classes;
}

std::string heading(std::string_view name) {
  std::string text(name);
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text;
}

std::string label(std::string_view key, const Report& report) {
  const Quantity found = quantity(key);
  const std::string unit = unit_name(found.unit, report);
  return unit.empty() ? heading(found.name) : fmt::format("{} ({})", heading(found.name), unit);
}

Axis axis_for(std::string_view key, const Report& report) {
  return {.label = label(key, report), .percent = quantity(key).unit == Unit::fraction};
}

std::string written(std::string_view key, double value) {
  if (quantity(key).unit != Unit::fraction) return rounded(value);
  return percent(value, value < 0.01 || value > 0.99 ? 2 : 1);
}

std::string severity_name(const std::string& shift) {
  const std::map<std::string, std::string> names{
      {"noise", "Variance of the noise"},
      {"rotation", "Rotation (degrees)"},
      {"blur", "Standard deviation of the blur (pixels)"},
      {"contrast", "Share of the contrast lost"},
      {"translation", "Share of the width moved"},
      {"jpeg", "100 less the JPEG quality"},
      {"missing", "Share of the cells missing"},
      {"moved", "Standard deviations moved"}};
  return names.contains(shift) ? names.at(shift) : "Severity";
}

}  // namespace dubito
