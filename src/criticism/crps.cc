#include "criticism/crps.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <queue>

// Mixtures of Student-t have no closed form, so this integrates the squared mass beyond x, which
// only falls as x moves away from the target. Panels are sized from the components, since an
// adaptive rule can step over a narrow one unawares.

#include "predictive/likelihoods/location_scale.h"

namespace dubito {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct PanelLimits {
  double panel = infinity;  ///< The widest next panel on which every component is smooth.
  double reach = 0;         ///< The length over which the slowest component's tail decays.
};

PanelLimits limits_at(const LocationScaleMixture& mixture, Side side, double x) {
  PanelLimits limits;
  for (const LocationScaleMixture::Component& component : mixture.components()) {
    // Go at most half way to a component ahead, and at most double the distance from one behind.
    const double ahead = sign_of(side) * (component.location - x);
    limits.panel = std::min(limits.panel, std::max({1.5 * component.scale, ahead / 2, -ahead}));
    limits.reach = std::max(limits.reach, std::abs(ahead) + component.scale);
  }
  return limits;
}

double integrate_side(const LocationScaleMixture& mixture, Side side, double target) {
  const auto point = [&](double distance) { return target + sign_of(side) * distance; };
  const auto height_at = [&](double distance) {
    const double mass = mixture.mass(side, point(distance));
    return mass * mass;
  };
  const double offset = std::sqrt(3.0 / 7) / 2;

  double integral = 0;
  double distance = 0;
  double height = height_at(0);
  while (height > 0) {
    const PanelLimits limits = limits_at(mixture, side, point(distance));
    if (height * limits.reach < 3e-5 * integral) break;
    // However rough, a panel holds no more than width * height, so a negligible one need not
    // shrink.
    const double width = std::max(limits.panel, 2e-4 * integral / height);
    if (std::isinf(distance + width)) return infinity;

    // The five-point Gauss-Lobatto rule.
    const double middle = distance + width / 2;
    const double flanks = height_at(middle - offset * width) + height_at(middle + offset * width);
    const double end = height_at(distance + width);
    integral += width * ((9 * (height + end) + 49 * flanks + 64 * height_at(middle)) / 180);
    distance += width;
    height = end;
  }
  return integral;
}

/// A stretch on one side of the target, with the integrand at its ends.
struct Panel {
  Side side;
  double start;
  double end;
  double at_start;
  double at_end;

  /// The integrand is monotone, so this bounds the error of the trapezium.
  [[nodiscard]] double doubt() const { return (end - start) * std::abs(at_end - at_start); }
  bool operator<(const Panel& other) const { return doubt() < other.doubt(); }
};

/// For any family. On a grid of few steps it is a sum, and otherwise the panel of most doubt is
/// halved again and again.
double crps_by_halving(const RegressionMixture& mixture, double target) {
  constexpr Index evaluations = 96;
  const auto height = [&](Side side, double x) { return std::pow(mixture.mass(side, x), 2); };
  const double first = mixture.quantile(1e-4);
  const double last = std::max(mixture.quantile(1 - 1e-4), first);
  const double inside = std::clamp(target, first, last);
  double integral = std::abs(target - inside);
  if (const double step = mixture.support().step; step > 0 && last - first <= evaluations * step) {
    for (Index k = 0; k < std::llround((last - first) / step); ++k) {
      const double x = first + static_cast<double>(k) * step;
      const double mass = mixture.mass(Side::below, x + step / 2);
      const double below = std::clamp(inside - x, 0.0, step);
      integral += below * mass * mass + (step - below) * (1 - mass) * (1 - mass);
    }
    return integral;
  }

  std::priority_queue<Panel> panels;
  panels.push({Side::below, first, inside, height(Side::below, first),
               std::pow(mixture.mass_under(inside), 2)});
  panels.push({Side::above, inside, last, height(Side::above, inside),
               std::pow(1 - mixture.mass_under(last), 2)});
  for (Index i = 0; i < evaluations; ++i) {
    const auto [side, start, end, at_start, at_end] = panels.top();
    panels.pop();
    const double middle = std::midpoint(start, end);
    const double at_middle = height(side, middle);
    panels.push({side, start, middle, at_start, at_middle});
    panels.push({side, middle, end, at_middle, at_end});
  }
  // Tails fall about exponentially, for which the logarithmic mean of the ends is exact.
  for (; !panels.empty(); panels.pop()) {
    const auto& [side, start, end, a, b] = panels.top();
    const bool is_steep = std::min(a, b) > 0 && std::abs(a - b) > 1e-6 * a;
    integral += (end - start) * (is_steep ? (a - b) / std::log(a / b) : (a + b) / 2);
  }
  return integral;
}

}  // namespace

double crps(const RegressionMixture& row, double target) {
  if (!row.is_symmetric()) return crps_by_halving(row, target);
  const LocationScaleMixture& mixture = static_cast<const SymmetricDraws&>(row.draws()).mixture();
  for (const LocationScaleMixture::Component& component : mixture.components()) {
    // The integrand falls as x^(-2 nu).
    if (component.standard->degrees_of_freedom() <= 0.5) return infinity;
  }
  return integrate_side(mixture, Side::below, target) +
         integrate_side(mixture, Side::above, target);
}

}  // namespace dubito
