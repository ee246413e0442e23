#include "distributions/support.h"

#include <fmt/format.h>

#include "graph/leaves.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// Loose enough for weights that were rounded to float32 or to six digits.
constexpr double simplex_tolerance = 1e-4;

/// 1 where `holds` is 1 throughout its last `axes` axes.
Value throughout(const Value& holds, Index axes) { return equal(sum_last(1 - holds, axes), 0); }

std::string describe(const Value& bound, std::string_view otherwise) {
  const std::optional<double> number = constant_number(bound);
  return number ? fmt::format("{}", *number) : std::string(otherwise);
}

std::string describe(const Family& family, Parameters parameters) {
  if (family.requirement) return family.requirement(parameters);
  const Bounds bounds = family.bounds ? family.bounds(parameters) : Bounds{0};
  const Value upper = bounds.upper.value_or(0);
  switch (family.support) {
    case Support::real:
    case Support::correlation:
      return "finite";
    case Support::positive:
      return family.includes_bounds ? "0 or more" : "positive";
    case Support::interval:
      return fmt::format("{}between {} and {}", family.includes_bounds ? "" : "strictly ",
                         describe(bounds.lower, "its lower bound"),
                         describe(upper, "its upper bound"));
    case Support::simplex:
      return "positive and sum to 1";
    case Support::ordered:
      return "in increasing order and " + describe(*family.base, parameters);
    case Support::binary:
      return "0 or 1";
    case Support::classes:
      return "a class from 0 to " + describe(upper, "the last");
    case Support::counts:
      break;
  }
  return bounds.upper ? "a whole number from 0 to " + describe(upper, "its trials")
                      : "a whole number, 0 or more";
}

}  // namespace

std::optional<Value> each_in_support(const Family& family, Parameters parameters, const Value& x,
                                     bool with_edges) {
  if (family.allows) return family.allows(parameters, x);
  const bool closed = family.includes_bounds || (with_edges && family.defined_at_bounds);
  switch (family.support) {
    case Support::real:
    case Support::correlation:
      return std::nullopt;
    case Support::positive:
      return closed ? x >= 0 : greater(x, 0);
    case Support::interval: {
      const Bounds bounds = family.bounds(parameters);
      if (closed || !bounds.upper) return within(bounds, x);
      return greater(x, bounds.lower) * greater(*bounds.upper, x);
    }
    case Support::simplex:
      return (closed ? x >= 0 : greater(x, 0)) *
             with_unit_axis(greater(simplex_tolerance, abs(sum(x, -1) - 1)));
    case Support::ordered: {
      const Index gaps = x.shape().back() - 1;
      const Value rising = throughout(slice(x, 1, gaps) >= slice(x, 0, gaps), 1);
      const Value each = each_in_support(*family.base, parameters, x, with_edges).value_or(1);
      return broadcast_to(with_unit_axis(rising), x.shape()) * each;
    }
    case Support::binary:
    case Support::classes:
    case Support::counts:
      break;
  }
  return is_whole(x) * within(family.bounds(parameters), x);
}

std::optional<Value> in_support(const Distribution& distribution, const Value& x, bool with_edges) {
  const std::optional<Value> each =
      each_in_support(Family::of(distribution), Family::parameters_of(distribution), x, with_edges);
  const Index axes = std::ssize(event_shape(distribution));
  return each && axes > 0 ? throughout(*each, axes) : each;
}

std::string describe_support(const Distribution& distribution) {
  return describe(Family::of(distribution), Family::parameters_of(distribution));
}

Value within(const Bounds& bounds, const Value& x) {
  return (x >= bounds.lower) * (bounds.upper ? x <= *bounds.upper : 1);
}

Value restricted(const Value& log_density, const Value& inside) {
  return where_positive(log_density, inside) + log(inside);
}

}  // namespace dubito
