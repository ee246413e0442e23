#include "criticism/crps.h"

#include <algorithm>
#include <cmath>
#include <limits>

// Mixtures of Student-t have no closed form, so this integrates the squared mass beyond x, which
// only falls as x moves away from the target. Panels are sized from the components, since an
// adaptive rule can step over a narrow one unawares.

namespace dubito {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Outlook {
  double panel = infinity;  ///< The widest next panel on which every component is smooth.
  double reach = 0;         ///< The length over which the slowest component's tail decays.
};

Outlook look_from(const RegressionMixture& mixture, Side side, double x) {
  Outlook outlook;
  for (const RegressionMixture::Component& component : mixture.components()) {
    // Go at most half way to a component ahead, and at most double the distance from one behind.
    const double ahead = sign_of(side) * (component.location - x);
    outlook.panel = std::min(outlook.panel, std::max({1.5 * component.scale, ahead / 2, -ahead}));
    outlook.reach = std::max(outlook.reach, std::abs(ahead) + component.scale);
  }
  return outlook;
}

double integrate_side(const RegressionMixture& mixture, Side side, double target) {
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
    const Outlook outlook = look_from(mixture, side, point(distance));
    if (height * outlook.reach < 3e-5 * integral) break;
    // However rough, a panel holds no more than width * height, so a negligible one need not
    // shrink.
    const double width = std::max(outlook.panel, 2e-4 * integral / height);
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

}  // namespace

double crps(const RegressionMixture& mixture, double target) {
  for (const RegressionMixture::Component& component : mixture.components()) {
    // The integrand falls as x^(-2 nu).
    if (component.standard->degrees_of_freedom() <= 0.5) return infinity;
  }
  return integrate_side(mixture, Side::below, target) +
         integrate_side(mixture, Side::above, target);
}

}  // namespace dubito
