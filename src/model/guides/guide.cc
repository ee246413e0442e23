#include "model/guides/guide.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/leaves.h"
#include "ops/families/augment.h"
#include "ops/families/dropout_point.h"

namespace dubito {
namespace {

double prior_scale_of(const Site& site) {
  const auto normal = as_normal(site.distribution);
  return normal ? constant_number(normal->scale).value_or(1) : 1;
}

Tensor divided(const Tensor& tensor, double unit) {
  std::vector<double> values(tensor.size());
  for (Index i = 0; i < std::ssize(values); ++i) values[i] = tensor[i] / unit;
  return {tensor.shape(), std::move(values)};
}

}  // namespace

double unit_of(const Site& site) { return site.start.trained ? prior_scale_of(site) : 1; }

Bijection bijection_for(const Site& site) {
  if (const double unit = unit_of(site); unit != 1) {
    const double log_volume = static_cast<double>(type_of(site.value).size()) * std::log(unit);
    return {.suffix = ":scaled",
            .constrain = [unit](const Value& u) { return unit * u; },
            .unconstrain = [unit](const Value& x) { return x / unit; },
            .log_jacobian = [log_volume](const Value& /*u*/) { return Value(log_volume); }};
  }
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
  const Bijection bijection = bijection_for(site);
  const double unit = unit_of(site);
  Start start = site.start;
  start.spread /= unit;
  if (start.trained) start.trained = divided(*start.trained, unit);
  return {.name = site.name + bijection.suffix,
          .shape = bijection.unconstrained_shape(site.value.shape()),
          .start = start,
          .prior_scale = prior_scale_of(site) / unit};
}

std::vector<Value> guided(std::span<const Value> values, const BoundGuide& guide, Purpose purpose,
                          const Bindings& bindings) {
  std::vector<Value> perturbed = rewrite(values, [&](const Node& node, const Value& rebuilt) {
    return guide.perturb ? guide.perturb(node, rebuilt, purpose) : rebuilt;
  });
  if (purpose == Purpose::predicting) perturbed = without_augmentation(perturbed);
  return substitute(without_dropout_points(perturbed), bindings);
}

Distribution guided(const Site& site, const BoundGuide& guide, Purpose purpose,
                    const Bindings& bindings) {
  return Family::of(site.distribution)
      .make(guided(Family::parameters_of(site.distribution), guide, purpose, bindings));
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
