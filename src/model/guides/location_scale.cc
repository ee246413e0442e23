#include "model/guides/location_scale.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "dubito/ops.h"
#include "ops/families/noise.h"

namespace dubito {

StandardDraw standard_normal(const std::string& name, const Type& type) {
  const Value noise = normal_noise(name, type);
  return {noise, total_log_prob(Normal(0, 1), noise), -noise};
}

StandIn with_analytic_entropy(const Site& site, std::vector<Parameter> parameters,
                              const Value& draw, const Value& log_volume) {
  const Bijection bijection = bijection_for(site);
  const Value value = bijection.constrain(draw);
  const auto size = static_cast<double>(type_of(draw).size());
  const Value entropy = log_volume + size * (1 + std::log(2 * std::numbers::pi)) / 2;
  return {std::move(parameters), value,
          total_log_prob(site.distribution, value) + bijection.log_jacobian(draw) + entropy,
          estimator::analytic_entropy};
}

LocationScale::LocationScale(const Site& site, Index rows)
    : mean(unconstrained(site)), log_scale{.name = mean.name + ":log_scale", .shape = mean.shape} {
  mean.name += ":mean";
  // A narrow start lets the means learn before the noise sets in. A table's line moves only once
  // in a pass, so it starts nearer to where it will end.
  const double share = site.value.per_row() ? 0.1 : 0.01;
  log_scale.start = {.mean = std::log(share * std::min(mean.prior_scale, 1.0)),
                     .spread = 0,
                     .held_in_warmup = site.start.held_in_warmup};
  if (!site.value.per_row()) return;
  mean = by_row(mean, rows);
  log_scale = by_row(log_scale, rows);
}

Value LocationScale::at(const Value& y) const { return mean.value() + exp(log_scale.value()) * y; }

StandIn LocationScale::along_path(const Site& site, const StandardDraw& y) const {
  const Bijection bijection = bijection_for(site);
  const Value draw = at(y.value);
  const Value value = bijection.constrain(draw);
  // The first term is log q itself. The second is 0, and has the gradient.
  const Value slope = stop_gradient(y.score / exp(log_scale.value()));
  const Value log_q = stop_gradient(y.log_density - sum(log_scale.value())) +
                      sum(slope * (draw - stop_gradient(draw)));
  return {{mean, log_scale},
          value,
          total_log_prob(site.distribution, value) + bijection.log_jacobian(draw) - log_q,
          estimator::path_derivative};
}

}  // namespace dubito
