#include "model/guides/estimators.h"

#include <algorithm>

#include "core/fail.h"
#include "graph/leaves.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Distribution with_parameters_held(const Distribution& q) {
  std::vector<Value> held;
  for (const Value& parameter : Family::parameters_of(q)) held.push_back(stop_gradient(parameter));
  return Family::of(q).make(held);
}

/// In a structured guide, a site's prior can depend on draws that depend on the site's own.
bool prior_depends_on(const Site& site, const Value& draw) {
  return std::ranges::any_of(
      topological_order(Family::parameters_of(site.distribution)),
      [&](const Value& value) { return &Node::of(value) == &Node::of(draw); });
}

/// Whether the parameters move the bounds, as a uniform's do. Its score's mean is then not 0.
bool moves_bounds(const Family& whole) {
  const Family& family = whole.base != nullptr && !whole.bounds ? *whole.base : whole;
  if (family.support != Support::interval) return false;
  const std::vector any(family.parameter_names.size(), variable("any", {}));
  const Bounds bounds = family.bounds(any);
  return !known_numbers(bounds.lower + bounds.upper.value_or(0));
}

}  // namespace

Value guide_draw(const Site& site, const Distribution& q) {
  const Value draw = draw_from(q, site.name, type_of(site.value));
  return Family::of(q).reparameterised ? draw : stop_gradient(draw);
}

StandIn stand_in_from(const Site& site, const Distribution& q, const Value& draw) {
  const bool reparameterised = Family::of(q).reparameterised;
  if (reparameterised && !prior_depends_on(site, draw)) {
    if (const auto kl = total_kl(q, site.distribution, site.value.shape())) {
      // Each row owes the KL, even if all rows have the same.
      return {{}, draw, expand(-*kl, {.per_row = draw.per_row()}), estimator::analytic_kl};
    }
  }
  const Value log_prior = total_log_prob(site.distribution, draw);
  if (moves_bounds(Family::of(q))) {
    if (!reparameterised) {
      fail("the guide for \"{}\" is {}, whose bounds no estimator here can learn.", site.name,
           Family::of(q).name);
    }
    return {{}, draw, log_prior - total_log_prob(q, draw), estimator::analytic_entropy};
  }
  // The gradient of log q by its parameters has mean 0, so both estimators leave it out.
  if (reparameterised) {
    const Value log_q = total_log_prob(with_parameters_held(q), draw);
    return {{}, draw, log_prior - log_q, estimator::path_derivative};
  }
  const Value log_q = total_log_prob(q, draw);
  const Value second_draw = stop_gradient(draw_from(q, site.name + ":rival", type_of(draw)));
  return {{},
          draw,
          log_prior - stop_gradient(log_q),
          estimator::score_function,
          SecondDraw{.draw = second_draw, .log_odds = log_q - total_log_prob(q, second_draw)}};
}

}  // namespace dubito
