#include "criticism/calibrator.h"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "criticism/confront.h"
#include "criticism/row_scores.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "dubito/calibration.h"
#include "posterior/contents.h"
#include "predictive/class_mixture.h"
#include "predictive/regression_mixture.h"

namespace dubito {
namespace {

constexpr double widest_log_factor = 4;
constexpr double grid_step = 0.1;
constexpr Index grid_middle = 40;

/// Minus the log of a Normal(0, 0.5) prior. Without it, a few rows that are all classified rightly
/// would ask for a temperature of 0. It is 0 at a factor of 1, so the NLL never rises.
double penalty(double log_factor) { return 2 * log_factor * log_factor; }

double grid_point(Index index) { return static_cast<double>(index - grid_middle) * grid_step; }

/// The vertex of the parabola through the best grid point and its neighbours.
double best_stretch(std::vector<double> nll) {
  for (Index i = 0; i < std::ssize(nll); ++i) nll[i] += penalty(grid_point(i));
  const Index best = std::ranges::min_element(nll) - nll.begin();
  if (!std::isfinite(nll[best]) || best == grid_middle) return 1;
  double offset = 0;
  if (best > 0 && best + 1 < std::ssize(nll)) {
    offset = (nll[best - 1] - nll[best + 1]) / (nll[best - 1] - 2 * nll[best] + nll[best + 1]) / 2;
  }
  return std::exp(grid_point(best) + (std::isfinite(offset) ? offset * grid_step : 0));
}

[[noreturn]] void fail_on_row(Index row) {
  fail("the prediction of held-out row {} is not finite, so it cannot be calibrated.", row + 1);
}

}  // namespace

void Calibrator::add(const Predictive& predictive, const Tensor& observed) {
  if (predicts_classes(predictive.family)) {
    add_classes(predictive, observed);
  } else {
    if (by_class_) fail("a regression has no classes to calibrate by.");
    require_targets(predictive, observed);
    targets_.resize(target_count(predictive));
    for (Index k = 0; k < std::ssize(targets_); ++k) add_target(predictive, observed, k);
  }
  rows_ += targets_.empty() ? observed.size() : observed.shape().front();
  draws_ = predictive.parameters.begin()->second.shape()[1];
}

void Calibrator::add_classes(const Predictive& predictive, const Tensor& labels) {
  require_labels(predictive, labels);
  ClassMixture mixture(predictive);
  for (Index row = 0; row < mixture.rows(); ++row) {
    mixture.select(row);
    labels_.push_back(static_cast<Index>(labels[row]));
    log_probabilities_.push_back(mixture.log_probabilities());
    if (std::isnan(log_probabilities_.back().front())) fail_on_row(rows_ + row);
  }
}

void Calibrator::add_target(const Predictive& predictive, const Tensor& targets, Index target) {
  auto mixture = RegressionMixture::of_target(predictive, target);
  auto& [scores, nll] = targets_[target];
  nll.resize(2 * grid_middle + 1);
  for (Index row = 0; row < mixture.rows(); ++row) {
    if (!mixture.select(row)) fail_on_row(rows_ + row);
    const double actual = targets[row * std::ssize(targets_) + target];
    scores.push_back(mixture.nonconformity(actual));
    if (!mixture.is_symmetric()) continue;  // A stretch would move its mean or leave its support.
    const double mean = mixture.mean();
    const double error = actual - mean;
    // Stretched by s, the density is f(mean + error / s) / s.
    for (Index i = 0; i < std::ssize(nll); ++i) {
      nll[i] += grid_point(i) - mixture.log_density(mean + error * std::exp(-grid_point(i)));
    }
  }
}

double Calibrator::best_temperature() const {
  const auto loss = [&](double log_temperature) {
    double sum = penalty(log_temperature);
    std::vector<double> tempered;
    for (Index row = 0; row < rows_; ++row) {
      tempered = log_probabilities_[row];
      temper(tempered, std::exp(log_temperature));
      // No temperature helps a label of probability 0.
      if (std::isfinite(tempered[labels_[row]])) sum -= tempered[labels_[row]];
    }
    return sum;
  };
  const auto [best, least] = boost::math::tools::brent_find_minima(loss, -widest_log_factor,
                                                                   widest_log_factor, /*bits=*/16);
  return least < loss(0) ? std::exp(best) : 1;
}

Calibration Calibrator::finish() const {
  Calibration calibration{.by_class = by_class_, .rows = rows_, .draws = draws_};
  for (const auto& [scores, nll] : targets_) {
    calibration.factors.push_back(best_stretch(nll));
    calibration.scores.push_back(scores);
    for (double& score : calibration.scores.back()) score /= calibration.factors.back();
  }
  if (targets_.empty()) {
    calibration.factors = {best_temperature()};
    std::vector<std::vector<double>> split(log_probabilities_.front().size());
    std::vector<double> all;
    for (Index row = 0; row < rows_; ++row) {
      all.push_back(-log_probabilities_[row][labels_[row]]);
      split[labels_[row]].push_back(all.back());
    }
    for (std::vector<double>& scores : split) std::ranges::sort(scores);
    if (!by_class_) calibration.scores.push_back(std::move(all));
    (by_class_ ? calibration.scores : calibration.class_scores) = std::move(split);
  }
  for (std::vector<double>& scores : calibration.scores) std::ranges::sort(scores);
  return calibration;
}

Posterior with_calibration(const Posterior& posterior, std::optional<Calibration> calibration) {
  PosteriorContents contents = PosteriorContents::of(posterior);
  contents.calibration = std::move(calibration);
  contents.format_version = PosteriorContents::newest_format;
  return PosteriorContents::wrap(std::move(contents));
}

Posterior calibrate(const Posterior& posterior, const Data& held_out,
                    const CalibrationOptions& options) {
  const PosteriorContents& contents = PosteriorContents::of(posterior);
  if (!contents.outcome) fail("the model predicts no site, so there is nothing to calibrate.");
  const std::string& site = contents.outcome->site;
  const auto observed = held_out.find(site);
  if (observed == held_out.end() || observed->second.shape().empty() ||
      observed->second.shape().front() == 0) {
    fail("calibrate needs held-out rows of the site \"{}\".", site);
  }
  const Type type =
      draw_type(distribution_named(contents.outcome->family, contents.outcome->parameters));
  if (!type.per_row && observed->second.shape() == type.shape) {
    fail(
        "calibrate needs many held-out rows, but \"{}\" has the shape {} of one. A site that is "
        "observed as a whole, such as a series, can be evaluated but not calibrated.",
        site, to_string(type.shape));
  }
  const Index rows = observed->second.shape().front();
  for (const auto& [name, tensor] : held_out) {
    if (!tensor.shape().empty() && tensor.shape().front() == rows) continue;
    fail("\"{}\" has shape {}, but \"{}\" has {} rows.", name, to_string(tensor.shape()), site,
         rows);
  }

  const Posterior raw = with_calibration(posterior, std::nullopt);
  const Index chunk = divide_up(Index{1} << 17, contents.draw_count(options.draws));
  Calibrator calibrator(options.by_class);
  CensoringTally censoring;
  for (Index first = 0; first < rows; first += chunk) {
    Data part = held_out;
    for (auto& [name, tensor] : part) tensor = tensor.rows(first, std::min(chunk, rows - first));
    const PredictedAndObserved known =
        known_rows({raw.predict(part, options.draws), part.at(site)});
    censoring.add(known);
    if (known.observed.size() > 0) calibrator.add(known.predictive, known.observed);
  }
  if (censoring.follows_outcomes()) {
    fail(
        "only the censored rows of \"{}\" have bounds, so conformal intervals from them would be "
        "too narrow. Give every row the bound at which it would have been censored, or do not "
        "calibrate.",
        site);
  }
  if (calibrator.rows() == 0) fail("every held-out row misses a value of \"{}\".", site);
  return with_calibration(raw, calibrator.finish());
}

}  // namespace dubito
