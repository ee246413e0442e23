#include "distributions/derived/derived.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/fail.h"
#include "core/shape.h"
#include "distributions/support.h"
#include "distributions/tails.h"
#include "graph/leaves.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// As a constant if it can be, for messages and for the bijection's short cuts.
Value folded(const Value& value) {
  const std::optional<Tensor> numbers = known_numbers(value);
  return numbers ? Value(*numbers) : value;
}

std::string bound_in_words(const Value& bound, std::string_view side, std::string_view which) {
  if (is_always(abs(bound), no_bound)) return "";
  const std::optional<double> number = constant_number(folded(bound));
  return number ? fmt::format(", {} {}", side, *number)
                : fmt::format(", {} its {} bound", side, which);
}

}  // namespace

Family form_of(std::string_view who, const Distribution& distribution, std::string_view prefix,
               std::initializer_list<std::string_view> own_parameters) {
  const Family& base = Family::of(distribution);
  if (const Shape event = event_shape(distribution); !event.empty()) {
    fail("{}: a draw of the {} has shape {}, but must be a scalar.", who, base.name,
         to_string(event));
  }
  Family form{.name = fmt::format("{}-{}", prefix, base.name),
              .parameter_names = base.parameter_names,
              .parameter_axes = base.parameter_axes,
              .support = base.support,
              .includes_bounds = base.includes_bounds,
              .log_prob = {},
              .reparameterised = base.reparameterised,
              .base = &base,
              .has_atoms = base.has_atoms};
  for (const std::string_view name : own_parameters) {
    if (std::ranges::count(base.parameter_names, name) > 0) {
      fail("{}: the {} is {} already.", who, base.name, prefix);
    }
    form.parameter_names.emplace_back(name);
    if (!base.parameter_axes.empty()) form.parameter_axes.push_back(0);
  }
  return form;
}

Distribution made_from(Family form, const Distribution& distribution,
                       std::initializer_list<Value> own_parameters) {
  const Parameters inner = Family::parameters_of(distribution);
  std::vector<Value> parameters(inner.begin(), inner.end());
  parameters.insert(parameters.end(), own_parameters);
  return Family::kept(std::move(form)).make(std::move(parameters));
}

Value Bounded::clamped(Parameters p, const Value& x) {
  return minimum(maximum(x, lower(p)), upper(p));
}

Distribution Bounded::whole(Parameters p) const { return base->make({p.begin(), p.end() - 2}); }

// The only point masses that can lie within a continuous range are at 0.
Value Bounded::just_below(const Value& x) const {
  if (is_discrete(base->support)) return x - 1;
  return base->has_atoms ? x - 1e-30 : x;
}

Bounds Bounded::bounds(Parameters p) const {
  Bounds range{lower(p), upper(p)};
  if (base->bounds || base->support == Support::positive) {
    const Bounds own = base->bounds ? base->bounds(inner(p)) : Bounds{0};
    range = {maximum(own.lower, lower(p)), minimum(own.upper.value_or(no_bound), upper(p))};
  }
  return {folded(range.lower), folded(*range.upper)};
}

Value Bounded::base_allows(Parameters p, const Value& x) const {
  return each_in_support(*base, inner(p), x).value_or(1);
}

std::string Bounded::requirement(Parameters p) const {
  return describe_support(whole(p)) + bound_in_words(lower(p), "not below", "lower") +
         bound_in_words(upper(p), "not above", "upper");
}

Family Bounded::form(std::string_view who, const Distribution& distribution,
                     std::string_view prefix, std::string_view noun) {
  Family family = form_of(who, distribution, prefix,
                          {fmt::format("{}_lower", noun), fmt::format("{}_upper", noun)});
  const Bounded bounded{family.base};
  if (!is_discrete(family.support)) family.support = Support::interval;
  family.includes_bounds = true;
  family.bounds = std::bind_front(&Bounded::bounds, bounded);
  family.requirement = std::bind_front(&Bounded::requirement, bounded);
  return family;
}

}  // namespace dubito
