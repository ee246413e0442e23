// Order statistics: k! times the product of the densities, where the entries increase.

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "ops/internal.h"
#include "ops/special_functions.h"

namespace dubito {

Distribution Ordered(const Distribution& each, Index length) {
  const Family& base = Family::of(each);
  if (is_discrete(base.support) || base.base != nullptr || !draw_type(each).shape.empty()) {
    fail(
        "Ordered: was given a {} of shape {}, but takes one plain, continuous, scalar "
        "distribution for all the entries.",
        base.name, to_string(draw_type(each).shape));
  }
  if (length < 2) fail("Ordered: the length is {}, but must be at least 2.", length);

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
