#include "model/guide.h"

#include <algorithm>
#include <memory>

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/leaves.h"

namespace dubito {

Bijection bijection_for(const Site& site) {
  const std::optional<Bijection> bijection = bijection_onto(site.distribution);
  if (!bijection) {
    fail(
        "site \"{}\" is discrete, so a gradient cannot infer it. Give it data, sum it out, or use "
        "gibbs or vi.",
        site.name);
  }
  return *bijection;
}

Parameter unconstrained(const Site& site) {
  const auto normal = as_normal(site.distribution);
  const Bijection bijection = bijection_for(site);
  return {.name = site.name + bijection.suffix,
          .shape = bijection.unconstrained_shape(site.value.shape()),
          .start = site.start,
          .prior_scale = normal ? constant_number(normal->scale).value_or(1) : 1};
}

Distribution guided(const Site& site, const BoundGuide& guide, Purpose purpose,
                    const Bindings& bindings) {
  const std::vector<Value> perturbed = rewrite(
      Family::parameters_of(site.distribution), [&](const Node& node, const Value& rebuilt) {
        return guide.perturb ? guide.perturb(node, rebuilt, purpose) : rebuilt;
      });
  return Family::of(site.distribution).make(substitute(perturbed, bindings));
}

Value Parameter::value() const {
  const Value whole = variable(name, {.shape = shape});
  return by_row ? gather(whole, variable(row_number, {.per_row = true})) : whole;
}

Parameter by_row(Parameter parameter, Index rows) {
  parameter.shape.insert(parameter.shape.begin(), rows);
  parameter.by_row = true;
  return parameter;
}

BoundGuide joined(std::vector<GuidePart> parts) {
  const auto shared = std::make_shared<const std::vector<GuidePart>>(std::move(parts));
  const auto stand_in = [shared](const Site& site) {
    for (const GuidePart& part : *shared) {
      if (std::ranges::count(part.sites, site.name) > 0) return part.guide.stand_in(site);
    }
    fail("site \"{}\" is latent, but nothing infers it.", site.name);
  };
  const auto perturb = [shared](const Node& original, Value rebuilt, Purpose purpose) {
    for (const GuidePart& part : *shared) {
      if (part.guide.perturb) rebuilt = part.guide.perturb(original, rebuilt, purpose);
    }
    return rebuilt;
  };
  return {.stand_in = stand_in, .perturb = perturb};
}

StandIn point_stand_in(const Site& site, bool with_jacobian, Index rows) {
  const Bijection& bijection = bijection_for(site);
  const Parameter point =
      site.value.per_row() ? by_row(unconstrained(site), rows) : unconstrained(site);
  const Value value = bijection.constrain(point.value());
  const Value log_prior = total_log_prob(site.distribution, value);
  return {{point},
          value,
          with_jacobian ? log_prior + bijection.log_jacobian(point.value()) : log_prior};
}

BoundGuide point_guide(bool with_jacobian) {
  const auto stand_in = [with_jacobian](const Site& site) {
    if (site.value.per_row()) {
      fail(
          "site \"{}\" has a value for each row, which this method cannot infer. Give it data, or "
          "use vi.",
          site.name);
    }
    return point_stand_in(site, with_jacobian, 0);
  };
  return {.stand_in = stand_in};
}

}  // namespace dubito
