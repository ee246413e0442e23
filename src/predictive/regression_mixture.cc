#include "predictive/regression_mixture.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/shape.h"
#include "ops/special_functions.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/parameters.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

/// Past this normal score a tail is too small to resolve, and the distance counts in spreads.
constexpr double furthest_score = 5;

}  // namespace

void require_level(double level) {
  if (!(level > 0 && level < 1)) {
    fail("level is {}, but must be between 0 and 1, such as 0.9.", level);
  }
}

const Tensor* location_of(const Predictive& predictive) {
  const LikelihoodSpec* likelihood = likelihood_of(predictive);
  if (likelihood == nullptr) return nullptr;
  const auto found = predictive.parameters.find(likelihood->parameters[0].name);
  return found == predictive.parameters.end() ? nullptr : &found->second;
}

RegressionMixture::RegressionMixture(const LikelihoodSpec& likelihood, Index width)
    : likelihood_(&likelihood), width_(width), draws_(likelihood.draws()) {}

RegressionMixture::RegressionMixture(const Predictive& predictive)
    : likelihood_(likelihood_of(predictive)) {
  if (predictive.family == "categorical") {
    fail("regression measures need a predictive of amounts, but this one is categorical.");
  }
  if (const Shape shape = site_shape(predictive).whole(); !shape.empty()) {
    fail("each row of the predictive has shape {}, so choose one target.", to_string(shape));
  }
  if (likelihood_ == nullptr) {
    simulated_ = std::make_unique<SimulatedDraws>(predictive, 0);
    return;
  }
  const std::vector<LikelihoodParameter> layout = layout_of(*likelihood_, predictive);
  for (const LikelihoodParameter& parameter : layout) {
    if (parameter.usual && !predictive.parameters.contains(parameter.name)) {
      tensors_.emplace_back(Shape{}, std::vector{*parameter.usual});
      continue;
    }
    const Shape& shape =
        tensors_.emplace_back(parameter_of(predictive, parameter.name, {"rows", "draws"})).shape();
    if (shape != tensors_.front().shape()) {
      fail("the parameter \"{}\" has shape {}, but \"{}\" has {}.", parameter.name,
           to_string(shape), layout.front().name, to_string(tensors_.front().shape()));
    }
  }
  width_ = std::ssize(layout);
  draws_ = likelihood_->draws();
}

RegressionMixture RegressionMixture::of_target(const Predictive& predictive, Index target) {
  if (site_shape(predictive).event.empty()) {
    return RegressionMixture(select_target(predictive, target));
  }
  return RegressionMixture(std::make_unique<SimulatedDraws>(predictive, target));
}

Index RegressionMixture::rows() const {
  return simulated_ ? simulated_->rows() : tensors_.front().shape()[0];
}

bool RegressionMixture::is_symmetric() const { return !simulated_ && likelihood_->is_symmetric; }

const RowDistribution& RegressionMixture::whole() const {
  if (simulated_) return *simulated_;
  return *draws_;
}

bool RegressionMixture::select(Index row) {
  if (simulated_) return simulated_->select(row);
  const Index count = tensors_.front().shape()[1];
  parameters_.resize(count * width_);
  for (Index i = 0; i < width_; ++i) {
    if (tensors_[i].shape().empty()) {
      column_.assign(count, tensors_[i][0]);
    } else {
      copy_row(tensors_[i], row, column_);
    }
    for (Index draw = 0; draw < count; ++draw) parameters_[draw * width_ + i] = column_[draw];
  }
  return adopt();
}

bool RegressionMixture::select(Index row, Index draw) {
  parameters_.clear();
  for (const Tensor& tensor : tensors_) {
    parameters_.push_back(tensor[tensor.shape().empty() ? 0 : row * tensor.shape()[1] + draw]);
  }
  return adopt();
}

bool RegressionMixture::assign(std::span<const double> parameters) {
  parameters_.assign(parameters.begin(), parameters.end());
  return adopt();
}

bool RegressionMixture::adopt() {
  moments_.clear();
  moments_.reserve(parameters_.size() / width_);
  return draws_->assign(parameters_, width_);
}

std::span<const DrawMoments> RegressionMixture::moments() const {
  for (Index draw = std::ssize(moments_); draw * width_ < std::ssize(parameters_); ++draw) {
    moments_.push_back(draws_->moments(draw));
  }
  return moments_;
}

// Summed as offsets from one draw, so that equal draws have exactly no spread.
double RegressionMixture::mean_location() const {
  const double origin = moments().front().mean;
  double sum = 0;
  for (const DrawMoments& own : moments()) sum += own.mean - origin;
  return origin + sum / static_cast<double>(moments_.size());
}

double RegressionMixture::mean() const {
  if (simulated_) return simulated_->moments().mean;
  const auto [lowest, highest, step] = support();
  return std::clamp(mean_location(), lowest, highest);
}

double RegressionMixture::spread() const {
  // A normal has these quantiles one standard deviation to each side.
  if (simulated_) return (quantile(0.84) - quantile(0.16)) / 2 + support().step;
  const double centre = mean_location();
  double sum = 0;
  for (Index draw = 0; const auto& [location, variance] : moments()) {
    const double scale = is_symmetric() ? parameters_[draw++ * width_ + 1] : 0;
    sum += (is_symmetric() ? scale * scale : variance) + (location - centre) * (location - centre);
  }
  return std::sqrt(sum / static_cast<double>(moments_.size()));
}

RegressionPrediction RegressionMixture::split_variance() const {
  const double centre = mean_location();
  const auto count = static_cast<double>(moments_.size());
  RegressionPrediction result{.mean = mean()};
  for (const auto& [location, variance] : moments()) {
    result.aleatoric_variance += variance / count;
    result.epistemic_variance += (location - centre) * (location - centre) / count;
  }
  return result;
}

RegressionPrediction RegressionMixture::summary(double level) const {
  RegressionPrediction result = simulated_ ? simulated_->moments() : split_variance();
  result.std = std::sqrt(result.aleatoric_variance + result.epistemic_variance);
  result.lower = whole().quantile(Side::below, (1 - level) / 2);
  result.upper = std::max(whole().quantile(Side::above, (1 - level) / 2), result.lower);
  return result;
}

std::vector<double> RegressionMixture::log_densities(double x) const {
  std::vector<double> each(parameters_.size() / width_);
  for (Index draw = 0; draw < std::ssize(each); ++draw) each[draw] = draws_->log_density(draw, x);
  return each;
}

double RegressionMixture::log_density(double x) const { return log_mean_exp(log_densities(x)); }

double RegressionMixture::mass_under(double x) const {
  const double step = support().step;
  return mass(Side::below, step > 0 ? x - step / 100 : std::nextafter(x, -unbounded));
}

double RegressionMixture::quantile(double probability) const {
  return probability < 0.5 ? whole().quantile(Side::below, probability)
                           : whole().quantile(Side::above, 1 - probability);
}

double RegressionMixture::nonconformity(double x) const {
  if (is_symmetric()) return std::abs(x - mean()) / spread();
  const double score = -normal_quantile(std::min(mass(Side::below, x), 1 - mass_under(x)));
  if (score < furthest_score) return std::max(score, 0.0);
  const auto [lower, upper] = within(furthest_score);
  return furthest_score + std::max({lower - x, x - upper, 0.0}) / (spread() + 1e-300);
}

Interval RegressionMixture::within(double distance) const {
  Interval inner{};
  if (is_symmetric()) {
    inner = {mean(), mean()};
  } else {
    const double tail = normal_cdf(-std::min(distance, furthest_score));
    inner = {whole().quantile(Side::below, tail), whole().quantile(Side::above, tail)};
    distance -= furthest_score;
  }
  double reach = distance > 0 ? distance * (spread() + 1e-300) : 0;
  const auto [lowest, highest, step] = support();
  if (step == 1) reach = std::floor(reach);
  return {std::max(inner.lower - reach, lowest),
          std::min(std::max(inner.lower, inner.upper) + reach, highest)};
}

}  // namespace dubito
