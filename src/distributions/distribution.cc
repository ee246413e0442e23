// The public face of a family and its parameters.

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/family.h"
#include "distributions/support.h"
#include "ops/broadcast.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Value moment(const Distribution& distribution, const Family::Function<Value>& formula,
             std::string_view name) {
  if (!formula) fail("{}: there is no formula for its {}.", Family::of(distribution).name, name);
  return expand(formula(Family::parameters_of(distribution)), draw_type(distribution));
}

}  // namespace

Distribution::Distribution(const Family& family, std::vector<Value> parameters)
    : family_(&family), parameters_(std::move(parameters)) {}

Value Distribution::log_prob(const Value& x) const {
  const Shape event = event_shape(*this);
  if (x.shape().size() < event.size() ||
      !std::equal(event.rbegin(), event.rend(), x.shape().rbegin())) {
    fail("{}: the value has shape {}, which must end in {}.", family_->name, to_string(x.shape()),
         to_string(event));
  }
  broadcast_type(family_->name, draw_type(*this), type_of(x));
  const Value density = unchecked_log_prob(*this, x);
  const std::optional<Value> inside = in_support(*this, x, /*with_edges=*/true);
  return inside ? restricted(density, *inside) : density;
}

Value Distribution::mean() const { return moment(*this, family_->mean, "mean"); }

Value Distribution::variance() const { return moment(*this, family_->variance, "variance"); }

Support Distribution::support() const { return family_->support; }

Tensor Distribution::sample(Index draws, std::uint64_t seed) const {
  if (draws < 1) fail("sample: draws is {}, but must be at least 1.", draws);
  if (const std::vector<Value> variables = variables_of(parameters_); !variables.empty()) {
    fail("sample: the {} distribution depends on \"{}\". Use prior_predictive on its model.",
         family_->name, Node::of(variables[0]).attributes.label);
  }
  // Each draw is a row, so that they share the vector lanes.
  const Value draw = draw_from(*this, "sample", {.per_row = true});
  return reshaped(compute_draws({&draw, 1}, {.rows = draws, .key = Key(seed)}).front(),
                  concatenated({draws}, draw.shape()));
}

std::optional<Value> kl_divergence(const Distribution& q, const Distribution& p) {
  const Family& family = Family::of(q);
  if (&family != &Family::of(p) || !family.divergence || event_shape(q) != event_shape(p)) {
    return std::nullopt;
  }
  return family.divergence(Family::parameters_of(q), Family::parameters_of(p));
}

}  // namespace dubito
