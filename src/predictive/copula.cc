#include "predictive/copula.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "ops/special_functions.h"
#include "predictive/site_elements.h"

namespace dubito {
namespace {

constexpr Index box_points = 2'048;

/// Standard normal points that fill space evenly, as [targets, points]: Kronecker's sequence on
/// the roots of primes.
const std::vector<double>& even_normals() {
  static const std::vector<double> all = [] {
    std::vector<double> points;
    for (int prime = 2; std::ssize(points) < most_correlated_targets * box_points; ++prime) {
      int divisor = 2;
      while (prime % divisor != 0) ++divisor;
      for (Index i = 1; divisor == prime && i <= box_points; ++i)
        points.push_back(normal_quantile(std::fmod(static_cast<double>(i) * std::sqrt(prime), 1)));
    }
    return points;
  }();
  return all;
}

std::vector<double> as_correlation(std::vector<double> covariance, Index size) {
  // The margin keeps it positive definite where one target is a copy of another.
  constexpr double most = 1 - 1e-4;
  std::vector<double> deviations(size);
  for (Index k = 0; k < size; ++k) deviations[k] = std::sqrt(covariance[k * size + k]) + 1e-150;
  for (Index i = 0; i < size * size; ++i) {
    const auto [k, l] = std::div(i, size);
    covariance[i] = k == l ? 1 : most * covariance[i] / (deviations[k] * deviations[l]);
  }
  return covariance;
}

/// By the law of total covariance, over the draws of the selected row.
std::vector<double> row_correlation(std::span<const RegressionMixture> mixtures, Index draws,
                                    std::span<const double> of_noise) {
  const Index size = std::ssize(mixtures);
  std::vector<double> means;
  for (const RegressionMixture& mixture : mixtures) means.push_back(mixture.mean());
  std::vector<double> covariance(size * size);
  std::vector<double> offsets(size);
  std::vector<double> deviations(size);
  for (Index draw = 0; draw < draws; ++draw) {
    for (Index k = 0; k < size; ++k) {
      const auto [mean, variance] = mixtures[k].draws().moments(draw);
      offsets[k] = mean - means[k];
      deviations[k] = std::sqrt(variance);
    }
    for (Index k = 0; k < size; ++k) {
      for (Index l = 0; l < size; ++l) {
        covariance[k * size + l] +=
            offsets[k] * offsets[l] + deviations[k] * deviations[l] * of_noise[k * size + l];
      }
    }
  }
  return as_correlation(std::move(covariance), size);
}

}  // namespace

std::optional<Copula> Copula::of(std::span<const double> matrix) {
  Copula copula;
  const Index size = copula.size_ = std::lround(std::sqrt(matrix.size()));
  if (size < 2 || size > most_correlated_targets || size * size != std::ssize(matrix)) return {};
  std::vector<double>& lower = copula.lower_;
  lower.resize(matrix.size());
  for (Index k = 0; k < size; ++k) {
    for (Index l = 0; l <= k; ++l) {
      double rest = matrix[k * size + l];
      if (!(std::abs(rest - (k == l ? 1 : matrix[l * size + k])) < 1e-9)) return {};
      for (Index j = 0; j < l; ++j) rest -= lower[k * size + j] * lower[l * size + j];
      if (k == l && !(rest > 0)) return {};
      lower[k * size + l] = k == l ? std::sqrt(rest) : rest / lower[l * size + l];
    }
  }
  return copula;
}

double Copula::log_ratio(std::span<const double> scores) const {
  std::array<double, most_correlated_targets> white{};
  double total = 0;
  for (Index k = 0; k < size_; ++k) {
    white[k] = scores[k];
    for (Index l = 0; l < k; ++l) white[k] -= lower_[k * size_ + l] * white[l];
    white[k] /= lower_[k * size_ + k];
    total += (scores[k] * scores[k] - white[k] * white[k]) / 2 - std::log(lower_[k * size_ + k]);
  }
  return total;
}

void Copula::correlate(std::span<double> normals) const {
  for (Index k = size_ - 1; k >= 0; --k) {
    normals[k] *= lower_[k * size_ + k];
    for (Index l = 0; l < k; ++l) normals[k] += lower_[k * size_ + l] * normals[l];
  }
}

// It lies between that of one target and Sidak's for independent ones, which serves for a level
// that is beyond the points.
double Copula::joint_quantile(double level) const {
  const auto of_one = [](double each) { return normal_quantile((1 + each) / 2); };
  const double widest = of_one(std::pow(level, 1 / static_cast<double>(size_)));
  if ((1 - level) * box_points < 10) return widest;
  std::array<double, box_points> largest{};
  for (Index k = 0; k < size_; ++k) {
    std::array<double, box_points> scores{};
    for (Index l = 0; l <= k; ++l) {
      const double* normals = &even_normals()[l * box_points];
      for (Index i = 0; i < box_points; ++i) scores[i] += lower_[k * size_ + l] * normals[i];
    }
    for (Index i = 0; i < box_points; ++i) largest[i] = std::max(largest[i], std::abs(scores[i]));
  }
  auto* const found = largest.begin() + static_cast<Index>(level * box_points);
  std::ranges::nth_element(largest, found);
  return std::clamp(*found, of_one(level), std::max(widest, of_one(level)));
}

std::optional<Copula> copula_of(const Predictive& predictive) {
  if (predictive.correlation.empty()) return std::nullopt;
  const Tensor* location = location_of(predictive);
  const Index size =
      location != nullptr && location->shape().size() == 3 ? location->shape()[2] : 0;
  std::optional<Copula> copula = Copula::of(predictive.correlation);
  if (!copula || size * size != std::ssize(predictive.correlation)) {
    fail("the predictive's correlation must be a positive definite one, of its 2 to {} targets.",
         most_correlated_targets);
  }
  return copula;
}

std::vector<RegressionMixture> target_mixtures(const Predictive& predictive) {
  std::vector<RegressionMixture> mixtures;
  for (Index k = 0; k < target_count(predictive); ++k)
    mixtures.emplace_back(select_target(predictive, k));
  return mixtures;
}

double normal_score(const RegressionMixture& mixture, double y) {
  return std::clamp(normal_quantile((mixture.mass_under(y) + mixture.mass(Side::below, y)) / 2),
                    -6.0, 6.0);
}

std::vector<double> noise_correlation(const Predictive& predictive,
                                      std::span<const double> targets) {
  std::vector<RegressionMixture> mixtures = target_mixtures(predictive);
  const Index size = std::ssize(mixtures);
  const Index draws = location_of(predictive)->shape()[1];
  std::vector<double> products(size * size);
  std::vector<double> scores(size);
  for (Index row = 0; row < mixtures[0].rows(); ++row) {
    for (Index draw = 0; draw < draws; ++draw) {
      for (Index k = 0; k < size; ++k) {
        scores[k] =
            mixtures[k].select(row, draw) ? normal_score(mixtures[k], targets[row * size + k]) : 0;
      }
      for (Index i = 0; i < size * size; ++i) products[i] += scores[i / size] * scores[i % size];
    }
  }
  // Few rows for so many targets call for shrinking.
  const auto rows = static_cast<double>(mixtures[0].rows());
  for (Index k = 0; k < size; ++k)
    products[k * size + k] *= 1 + std::pow(static_cast<double>(size) / rows, 2) + 1 / rows;
  return as_correlation(std::move(products), size);
}

std::vector<JointPrediction> joint_predictions(const Predictive& predictive, double level) {
  constexpr double none = std::numeric_limits<double>::quiet_NaN();
  const Copula of_noise = copula_of(predictive).value();
  std::vector<RegressionMixture> mixtures = target_mixtures(predictive);
  const std::size_t size = mixtures.size();
  std::vector<JointPrediction> rows(mixtures[0].rows(), {std::vector(size * size, none),
                                                         std::vector(size, Interval{none, none})});
  for (Index row = 0; row < std::ssize(rows); ++row) {
    const auto selects = [&](RegressionMixture& mixture) { return mixture.select(row); };
    if (!std::ranges::all_of(mixtures, selects)) continue;
    auto& [correlation, box] = rows[row];
    correlation =
        row_correlation(mixtures, location_of(predictive)->shape()[1], predictive.correlation);
    // A variance may be infinite.
    const std::optional<Copula> own = Copula::of(correlation);
    if (!own) correlation = predictive.correlation;
    const double tail = normal_cdf(-own.value_or(of_noise).joint_quantile(level));
    for (std::size_t k = 0; k < size; ++k)
      box[k] = {mixtures[k].quantile(tail), mixtures[k].quantile(1 - tail)};
  }
  return rows;
}

}  // namespace dubito
