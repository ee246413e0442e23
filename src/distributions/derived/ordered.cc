// Order statistics: k! times the product of the densities, where the entries increase.

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "distributions/outcome.h"
#include "distributions/tails.h"
#include "ops/compute.h"
#include "ops/internal.h"
#include "ops/special_functions.h"

namespace dubito {

namespace {

/// The chance that unlike draws increase has no closed form, so the parameters may not move it.
Distribution increasing(const Distribution& each, Index length) {
  const Family& base = Family::of(each);
  const Parameters parameters = Family::parameters_of(each);
  if (const std::vector<Value> variables = variables_of(parameters); !variables.empty()) {
    fail(
        "Ordered: entries with priors of their own have no known normaliser, so they cannot depend "
        "on \"{}\". "
        "Use Ordered(Flat(), {}) and a factor, which leaves it out.",
        Node::of(variables[0]).attributes.label, length);
  }
  if (base.bounds) {
    const Bounds bounds = base.bounds(parameters);
    for (const Value& bound : {bounds.lower, *bounds.upper}) {
      if (!is_always(bound, compute(bound)[0]))
        fail("Ordered: the entries must share their bounds.");
    }
  }
  return Family::kept({.name = "increasing-" + base.name,
                       .parameter_names = base.parameter_names,
                       .parameter_axes = std::vector<Index>(parameters.size(), 1),
                       .event_shape = [](Parameters p) { return Shape{p[0].shape().back()}; },
                       .support = Support::ordered,
                       .log_prob = [&base](Parameters p,
                                           const Value& x) { return sum(base.log_prob(p, x), -1); },
                       .base = &base})
      .make(broadcast_parameters(each, {length}));
}

}  // namespace

Distribution Ordered(const Distribution& each, Index length) {
  const Family& base = Family::of(each);
  const Shape shape = draw_type(each).shape;
  if (length < 2) fail("Ordered: the length is {}, but must be at least 2.", length);
  if (is_discrete(base.support) || base.has_atoms || !base.parameter_axes.empty() ||
      !event_shape(each).empty() || (!shape.empty() && shape != Shape{length})) {
    fail(
        "Ordered: was given a {} of shape {}, but takes a continuous, scalar distribution that is "
        "no mixture, "
        "of shape [] or [{}].",
        base.name, to_string(shape), length);
  }
  if (!shape.empty()) return increasing(each, length);

  // A Predictive may give the parameters leading axes, which the entries share.
  const auto shared = [](Parameters p) {
    std::vector<Value> parameters;
    for (const Value& parameter : p) parameters.push_back(with_unit_axis(parameter));
    return parameters;
  };
  const double log_orders = log_gamma(static_cast<double>(length) + 1);
  Family family{.name = fmt::format("ordered-{}-{}", length, base.name),
                .parameter_names = base.parameter_names,
                .event_shape = [length](Parameters /*p*/) { return Shape{length}; },
                .support = Support::ordered,
                .log_prob =
                    [&base, shared, log_orders](Parameters p, const Value& x) {
                      return sum(base.log_prob(shared(p), x), -1) + log_orders;
                    },
                .base = &base};
  if (base.draw) {
    family.draw = [&base, shared](Parameters p, const Randomness& noise) {
      return sorted(base.draw(shared(p), noise));
    };
  }
  const Parameters parameters = Family::parameters_of(each);
  return Family::kept(std::move(family)).make({parameters.begin(), parameters.end()});
}

}  // namespace dubito
