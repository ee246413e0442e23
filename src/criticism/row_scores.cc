#include "criticism/row_scores.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/fail.h"
#include "core/key.h"
#include "core/shape.h"
#include "criticism/crps.h"
#include "posterior/conformal.h"
#include "predictive/copula.h"
#include "predictive/parameters.h"

namespace dubito {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

void require_shape(std::string_view name, const Tensor& observed, const Shape& wanted) {
  if (observed.shape() != wanted) {
    fail("the {} have shape {}, but a predictive of {} rows needs {}.", name,
         to_string(observed.shape()), wanted.front(), to_string(wanted));
  }
  if (wanted.front() == 0) fail("there are no rows to score.");
}

double brier_score(const std::vector<double>& probabilities, Index label) {
  double sum = 0;
  for (Index k = 0; k < std::ssize(probabilities); ++k) {
    const double error = probabilities[k] - (k == label ? 1 : 0);
    sum += error * error;
  }
  return sum;
}

/// The level above which a row's interval holds `actual`. A value with a probability of its own has
/// a stretch of ranks, and `share` picks one, so that a calibrated model's levels are uniform.
double least_level(const RegressionMixture& mixture, double actual, Index target,
                   const Calibration* calibration, double share) {
  if (calibration == nullptr) {
    const double rank = mixture.mass(Side::below, actual);
    return std::abs(
        2 * (mixture.is_symmetric() ? rank : std::lerp(mixture.mass_under(actual), rank, share)) -
        1);
  }
  const std::vector<double>& scores = calibration->scores[target];
  const double score = mixture.nonconformity(actual);
  const auto smaller = std::ranges::lower_bound(scores, score) - scores.begin();
  return static_cast<double>(smaller) / static_cast<double>(scores.size() + 1);
}

}  // namespace

Index target_count(const Predictive& predictive) {
  const Tensor* location = location_of(predictive);
  return location != nullptr && location->shape().size() == 3 ? location->shape()[2] : 1;
}

void require_labels(const Predictive& predictive, const Tensor& labels) {
  const ClassMixture mixture(predictive);
  require_shape("labels", labels, {mixture.rows()});
  for (Index row = 0; row < mixture.rows(); ++row) {
    const double label = labels[row];
    if (label >= 0 && label < mixture.classes() && label == std::floor(label)) continue;
    fail("labels[{}] is {}, but must be a whole number from 0 to {}.", row, label,
         mixture.classes() - 1);
  }
}

void require_targets(const Predictive& predictive, const Tensor& targets) {
  const Index count = target_count(predictive);
  const Tensor* location = location_of(predictive);
  const bool has_axis = location != nullptr && location->shape().size() == 3;
  const Index rows = RegressionMixture(has_axis ? select_target(predictive, 0) : predictive).rows();
  require_shape("targets", targets, has_axis ? Shape{rows, count} : Shape{rows});
  for (Index i = 0; i < targets.size(); ++i) {
    if (std::isfinite(targets[i])) continue;
    fail("targets[{}] is {}, but must be a finite number.", i / count, targets[i]);
  }
}

std::vector<ClassRow> score_class_rows(const Predictive& predictive, const Tensor& labels,
                                       const ScoringOptions& options) {
  ClassMixture mixture(predictive);
  std::vector<ClassRow> rows(mixture.rows());
  for (Index i = 0; i < mixture.rows(); ++i) {
    mixture.select(i);
    const ClassPrediction summary = mixture.summary();
    const auto label = static_cast<Index>(labels[i]);
    rows[i] = {.label = label,
               .prediction = summary.prediction,
               .right = summary.prediction == label ? 1.0 : 0.0,
               .nll = -mixture.log_probability(label),
               .brier = brier_score(summary.probabilities, label),
               .confidence = summary.confidence,
               .entropy = summary.entropy,
               .expected_entropy = summary.expected_entropy,
               .mutual_information = summary.mutual_information,
               .aleatoric = summary.aleatoric,
               .epistemic = summary.epistemic};
    if (mixture.classes() == 2) rows[i].positive = summary.probabilities[1];
    if (options.calibration == nullptr) continue;
    const std::vector<Index> set = conformal_set(*options.calibration, mixture, options.level);
    rows[i].in_set = static_cast<double>(std::ranges::count(set, label));
    rows[i].set_size = static_cast<double>(set.size());
  }
  return rows;
}

std::vector<RegressionRow> score_regression_rows(const Predictive& predictive,
                                                 const Tensor& targets, Index target,
                                                 const ScoringOptions& options) {
  RegressionMixture mixture(select_target(predictive, target));
  std::vector<RegressionRow> rows(mixture.rows(),
                                  {{nan, nan, nan, nan, nan, nan}, nan, nan, nan, nan, nan, nan});
  const Index count = target_count(predictive);
  for (Index i = 0; i < mixture.rows(); ++i) {
    if (!mixture.select(i)) continue;
    const double actual = targets[i * count + target];
    RegressionRow row{mixture.summary(options.level), actual};
    if (options.calibration != nullptr) {
      const auto [lower, upper] =
          conformal_interval(*options.calibration, mixture, options.level, target);
      row.lower = lower;
      row.upper = upper;
    }
    row.squared_error = (row.mean - actual) * (row.mean - actual);
    row.nll = -mixture.log_density(actual);
    row.crps = crps(mixture, actual);
    row.covered = row.lower <= actual && actual <= row.upper ? 1 : 0;
    row.interval_width = row.upper - row.lower;
    row.least_level = least_level(
        mixture, actual, target, options.calibration,
        std::ldexp(static_cast<double>(Key(std::bit_cast<std::uint64_t>(row.mean)).bits()), -64));
    rows[i] = row;
  }
  return rows;
}

// The targets are independent within a draw, so the product over them comes before the mean.
std::vector<double> joint_nll(const Predictive& predictive, const Tensor& targets) {
  const Index count = target_count(predictive);
  std::vector<RegressionMixture> mixtures = target_mixtures(predictive);
  const std::optional<Copula> copula = copula_of(predictive);
  std::vector<double> scores(count);
  const auto nll_of = [&](Index row) {
    std::vector<double> joint;
    for (Index k = 0; k < count; ++k) {
      if (!mixtures[k].select(row)) return nan;
      const std::vector<double> each = mixtures[k].log_densities(targets[row * count + k]);
      joint.resize(each.size());
      for (std::size_t draw = 0; draw < each.size(); ++draw) joint[draw] += each[draw];
    }
    for (Index draw = 0; copula && draw < std::ssize(joint); ++draw) {
      for (Index k = 0; k < count; ++k) {
        if (!mixtures[k].select(row, draw)) return nan;
        scores[k] = normal_score(mixtures[k], targets[row * count + k]);
      }
      joint[draw] += copula->log_ratio(scores);
    }
    return -log_mean_exp(joint);
  };
  std::vector<double> nll(targets.shape()[0]);
  for (Index row = 0; row < std::ssize(nll); ++row) nll[row] = nll_of(row);
  return nll;
}

std::vector<double> jointly_covered(const Predictive& predictive, const Tensor& targets,
                                    double level) {
  std::vector<double> covered;
  for (Index i = 0; const JointPrediction& row : joint_predictions(predictive, level)) {
    bool holds = true;
    for (const auto [lower, upper] : row.box) {
      const double actual = targets[i++];
      holds = holds && lower <= actual && actual <= upper;
    }
    covered.push_back(std::isnan(row.box[0].lower) ? nan : holds ? 1 : 0);
  }
  return covered;
}

}  // namespace dubito
