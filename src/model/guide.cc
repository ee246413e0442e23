#include "model/guide.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "distributions/bijection.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/leaves.h"

namespace dubito {
namespace {

const Bijection& bijection_for(const Site& site) {
  const Bijection* bijection = bijection_onto(Family::of(site.distribution).support);
  if (bijection == nullptr) {
    fail("site \"{}\" is discrete, so a gradient cannot infer it. Give it data.", site.name);
  }
  return *bijection;
}

/// The site on the unconstrained scale.
Parameter unconstrained(const Site& site) {
  const auto normal = as_normal(site.distribution);
  return {.name = site.name + std::string(bijection_for(site).suffix),
          .shape = site.value.shape(),
          .start = site.start,
          .prior_scale = normal ? constant_number(normal->scale).value_or(1) : 1};
}

StandIn mean_field(const Site& site) {
  const Parameter base = unconstrained(site);
  const Parameter mean{base.name + ":mean", base.shape, base.start, base.prior_scale};
  // A narrow start lets the means learn before the noise sets in.
  const Start narrow{.mean = std::log(0.01 * std::min(base.prior_scale, 1.0)),
                     .spread = 0,
                     .held_in_warmup = site.start.held_in_warmup};
  const Parameter log_scale{base.name + ":log_scale", base.shape, narrow};

  const Bijection& bijection = bijection_for(site);
  const Value draw = mean.value() + exp(log_scale.value()) * normal_noise(site.name, base.shape);
  const Value value = bijection.constrain(draw);
  if (const auto prior = as_normal(site.distribution)) {
    return {{mean, log_scale}, value, -kl_from_normal(mean.value(), log_scale.value(), *prior)};
  }
  const Value entropy = sum(log_scale.value() + (1 + std::log(2 * std::numbers::pi)) / 2);
  return {{mean, log_scale},
          value,
          total_log_prob(site.distribution, value) + bijection.log_jacobian(draw) + entropy};
}

}  // namespace

Value Parameter::value() const { return variable(name, {.shape = shape}); }

Guide point_guide(bool with_jacobian) {
  return [with_jacobian](const Site& site) -> StandIn {
    const Bijection& bijection = bijection_for(site);
    const Parameter point = unconstrained(site);
    const Value value = bijection.constrain(point.value());
    const Value log_prior = total_log_prob(site.distribution, value);
    return {{point},
            value,
            with_jacobian ? log_prior + bijection.log_jacobian(point.value()) : log_prior};
  };
}

Guide mean_field_guide() { return mean_field; }

}  // namespace dubito
