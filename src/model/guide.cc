#include "model/guide.h"

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/leaves.h"

namespace dubito {
const Bijection& bijection_for(const Site& site) {
  const Bijection* bijection = bijection_onto(Family::of(site.distribution).support);
  if (bijection == nullptr) {
    fail("site \"{}\" is discrete, so a gradient cannot infer it. Give it data.", site.name);
  }
  return *bijection;
}

Parameter unconstrained(const Site& site) {
  const auto normal = as_normal(site.distribution);
  return {.name = site.name + std::string(bijection_for(site).suffix),
          .shape = site.value.shape(),
          .start = site.start,
          .prior_scale = normal ? constant_number(normal->scale).value_or(1) : 1};
}

Distribution guided(const Site& site, const Guide& guide, Purpose purpose,
                    const Bindings& bindings) {
  const std::vector<Value> perturbed = rewrite(
      Family::parameters_of(site.distribution), [&](const Node& node, const Value& rebuilt) {
        return guide.perturb ? guide.perturb(node, rebuilt, purpose) : rebuilt;
      });
  return Family::of(site.distribution).make(substitute(perturbed, bindings));
}

Value Parameter::value() const { return variable(name, {.shape = shape}); }

Guide point_guide(bool with_jacobian) {
  const auto stand_in = [with_jacobian](const Site& site) -> StandIn {
    const Bijection& bijection = bijection_for(site);
    const Parameter point = unconstrained(site);
    const Value value = bijection.constrain(point.value());
    const Value log_prior = total_log_prob(site.distribution, value);
    return {{point},
            value,
            with_jacobian ? log_prior + bijection.log_jacobian(point.value()) : log_prior};
  };
  return {.stand_in = stand_in};
}

}  // namespace dubito
