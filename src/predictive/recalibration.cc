#include "predictive/recalibration.h"

#include <array>
#include <cmath>

#include "predictive/calibration.h"
#include "predictive/parameters.h"

namespace dubito {
namespace {

double log_add(double a, double b) { return log_mean_exp(std::array{a, b}) + std::log(2.0); }

}  // namespace

std::span<const double> Tempering::apply(const ClassMixture& mixture, double temperature) {
  mixture.log_probabilities(pooled_);
  wanted_ = pooled_;
  temper(wanted_, temperature);
  const std::span<const double> draws = mixture.log_probabilities_by_draw();
  draws_.assign(draws.begin(), draws.end());
  move_mean();
  return draws_;
}

/// Changes the draws so that their mean goes from p to q, moving the least mass:
/// a class with q < p gives up the same share in every draw, and the others split what a draw
/// gave up in proportion to q - p. All three are logarithms.
void Tempering::move_mean() {
  const std::span<const double> p = pooled_;
  const std::span<const double> q = wanted_;
  const std::size_t classes = p.size();
  given_.assign(draws_.size() / classes, 0);
  double mean_given = 0;
  for (std::size_t k = 0; k < classes; ++k) {
    if (!(q[k] < p[k])) continue;
    const double share = -std::expm1(q[k] - p[k]);
    for (std::size_t draw = 0; draw < given_.size(); ++draw) {
      double& own = draws_[draw * classes + k];
      given_[draw] += share * std::exp(own);
      own += q[k] - p[k];
    }
    mean_given += share * std::exp(p[k]);
  }
  for (double& mass : given_) mass = mean_given > 0 ? std::log(mass / mean_given) : 0;
  for (std::size_t k = 0; k < classes; ++k) {
    if (!(q[k] > p[k])) continue;
    const double gain = q[k] + std::log(-std::expm1(p[k] - q[k]));
    for (std::size_t draw = 0; draw < given_.size(); ++draw) {
      double& own = draws_[draw * classes + k];
      own = log_add(own, gain + given_[draw]);
    }
  }
}

void stretch(std::span<double> draws, Index width, double factor) {
  const Index count = std::ssize(draws) / width;
  double mean = 0;
  for (Index i = 0; i < count; ++i) mean += draws[i * width] / count;
  for (Index i = 0; i < count; ++i) {
    draws[i * width] = mean + factor * (draws[i * width] - mean);
    draws[i * width + 1] *= factor;
  }
}

}  // namespace dubito
