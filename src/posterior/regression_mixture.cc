#include "posterior/regression_mixture.h"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "core/fail.h"
#include "core/shape.h"
#include "posterior/parameters.h"

namespace dubito {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

namespace policies = boost::math::policies;
using NoThrow = policies::policy<policies::domain_error<policies::ignore_error>,
                                 policies::evaluation_error<policies::ignore_error>>;

}  // namespace

void require_level(double level) {
  if (!(level > 0 && level < 1)) {
    fail("level is {}, but must be between 0 and 1, such as 0.9.", level);
  }
}

RegressionMixture::RegressionMixture(const Predictive& predictive) {
  if (predictive.family != "normal" && predictive.family != "student-t") {
    fail("regression measures need a normal or student-t predictive, but this one is \"{}\".",
         predictive.family);
  }
  const std::vector<std::string> axes{"rows", "draws"};
  locations_ = parameter_of(predictive, "location", axes);
  const auto matching = [&](const std::string& name) {
    const Tensor& parameter = parameter_of(predictive, name, axes);
    if (parameter.shape() != locations_.shape()) {
      fail("the parameter \"{}\" has shape {}, but \"location\" has {}.", name,
           to_string(parameter.shape()), to_string(locations_.shape()));
    }
    return parameter;
  };
  scales_ = matching("scale");
  if (predictive.family == "student-t") degrees_of_freedom_ = matching("degrees_of_freedom");
}

bool RegressionMixture::select(Index row) {
  std::vector<double> locations;
  std::vector<double> scales;
  copy_row(locations_, row, locations);
  copy_row(scales_, row, scales);
  std::vector<double> nus;
  if (degrees_of_freedom_) copy_row(*degrees_of_freedom_, row, nus);
  return assign(locations, scales, nus);
}

bool RegressionMixture::assign(std::span<const double> locations, std::span<const double> scales,
                               std::span<const double> degrees_of_freedom) {
  components_.resize(locations.size());
  for (std::size_t draw = 0; draw < components_.size(); ++draw) {
    const double nu = degrees_of_freedom.empty() ? infinity : degrees_of_freedom[draw];
    const bool valid =
        std::isfinite(locations[draw]) && std::isfinite(scales[draw]) && scales[draw] > 0 && nu > 0;
    if (!valid) return false;
    auto& [location, scale, standard] = components_[draw];
    location = locations[draw];
    scale = scales[draw];
    // A table usually serves a draw for every row, and for a normal serves every draw too.
    if (standard && standard->degrees_of_freedom() == nu) continue;
    if (standard.use_count() == 1) {
      *standard = StandardT(nu);
    } else if (draw > 0 && components_[draw - 1].standard->degrees_of_freedom() == nu) {
      standard = components_[draw - 1].standard;
    } else {
      standard = std::make_shared<StandardT>(nu);
    }
  }
  return true;
}

// Summed as offsets from one draw, so that equal draws have exactly no spread.
double RegressionMixture::mean() const {
  const double origin = components_.front().location;
  double sum = 0;
  for (const Component& component : components_) sum += component.location - origin;
  return origin + sum / static_cast<double>(components_.size());
}

double RegressionMixture::spread() const {
  const double centre = mean();
  double sum = 0;
  for (const auto& [location, scale, standard] : components_) {
    sum += scale * scale + (location - centre) * (location - centre);
  }
  return std::sqrt(sum / static_cast<double>(components_.size()));
}

RegressionPrediction RegressionMixture::summary(double level) const {
  const auto draws = static_cast<double>(components_.size());
  RegressionPrediction result{.mean = mean()};
  for (const auto& [location, scale, standard] : components_) {
    result.aleatoric_variance += scale * scale * standard->variance() / draws;
    result.epistemic_variance += (location - result.mean) * (location - result.mean) / draws;
  }
  result.std = std::sqrt(result.aleatoric_variance + result.epistemic_variance);
  result.lower = quantile(Side::below, (1 - level) / 2);
  result.upper = std::max(quantile(Side::above, (1 - level) / 2), result.lower);
  return result;
}

std::vector<double> RegressionMixture::log_densities(double x) const {
  std::vector<double> each;
  each.reserve(components_.size());
  for (const auto& [location, scale, standard] : components_) {
    each.push_back(standard->log_density((x - location) / scale) - std::log(scale));
  }
  return each;
}

double RegressionMixture::log_density(double x) const { return log_mean_exp(log_densities(x)); }

double RegressionMixture::mass(Side side, double x) const {
  double sum = 0;
  for (const auto& [location, scale, standard] : components_) {
    sum += standard->survival(sign_of(side) * (x - location) / scale);
  }
  return sum / static_cast<double>(components_.size());
}

double RegressionMixture::quantile(double probability) const {
  return probability < 0.5 ? quantile(Side::below, probability)
                           : quantile(Side::above, 1 - probability);
}

double RegressionMixture::quantile(Side side, double tail) const {
  // Mirrored so that the tail lies above. The mixture's quantile is among those of its components,
  // each of which is bracketed by doubling.
  const double sign = sign_of(side);
  double inner = infinity;
  double outer = -infinity;
  double narrowest = infinity;
  for (const auto& [location, scale, standard] : components_) {
    double z = 1;
    while (standard->survival(z) > tail) z *= 2;
    inner = std::min(inner, sign * location + (z > 1 ? scale * z / 2 : 0));
    outer = std::max(outer, sign * location + scale * z);
    narrowest = std::min(narrowest, scale);
  }
  // The fourth root straightens a tail, so the solver's interpolation needs fewer steps.
  const auto straightened = [](double probability) { return std::sqrt(std::sqrt(probability)); };
  const auto excess = [&](double x) {
    return straightened(mass(side, sign * x)) - straightened(tail);
  };
  const double at_inner = excess(inner);
  const double at_outer = excess(outer);
  // Rounding can close the bracket, and overflow can open it.
  if (at_inner <= 0) return sign * inner;
  if (at_outer >= 0 || std::isinf(outer)) return sign * outer;

  const auto close_enough = [narrowest](double a, double b) {
    return std::abs(b - a) <= 1e-8 * narrowest + 1e-15 * std::abs(a);
  };
  std::uintmax_t iterations = 500;
  const auto [a, b] = boost::math::tools::toms748_solve(excess, inner, outer, at_inner, at_outer,
                                                        close_enough, iterations, NoThrow());
  return sign * (a + (b - a) / 2);
}

}  // namespace dubito
