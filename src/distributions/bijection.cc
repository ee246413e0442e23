#include "distributions/bijection.h"

#include <cmath>

#include "core/fail.h"
#include "distributions/lkj.h"
#include "graph/leaves.h"
#include "ops/compute.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Bijection onto_reals() {
  return {.suffix = "",
          .constrain = std::identity(),
          .unconstrain = std::identity(),
          .log_jacobian = [](const Value& /*u*/) { return Value(0); }};
}

Bijection onto_positives() {
  return {.suffix = ":log",
          .constrain = [](const Value& u) { return exp(u); },
          .unconstrain = exact_log,
          .log_jacobian = [](const Value& u) { return sum(u); }};
}

Bijection onto_interval(const Value& lower, const Value& upper) {
  const Value width = upper - lower;
  const auto constrain = [=](const Value& u) {
    const Value x = lower + width * sigmoid(u);
    // Rounding in the width could carry the sum past the upper bound.
    return constant_number(lower) == 0 ? x : minimum(x, upper);
  };
  return {
      .suffix = ":logit",
      .constrain = constrain,
      .unconstrain = [=](const Value& x) { return logit((x - lower) / width); },
      .log_jacobian = [=](const Value& u) { return sum(log(width) - softplus(u) - softplus(-u)); }};
}

/// `sign` is 1 for the numbers above the bound, and -1 for those below. Either way the map rises.
Bijection onto_half_line(const Value& bound, double sign) {
  return {.suffix = ":log",
          .constrain = [=](const Value& u) { return bound + sign * exp(sign * u); },
          .unconstrain = [=](const Value& x) { return sign * exact_log(sign * (x - bound)); },
          .log_jacobian = [=](const Value& u) { return sign * sum(u); }};
}

/// Whether a bound is infinite, as it must be for all the elements or for none.
bool is_open(const Family& family, const Value& bound) {
  const std::optional<Tensor> numbers = known_numbers(bound);
  Index infinite = 0;
  for (Index i = 0; numbers && i < numbers->size(); ++i)
    infinite += std::isinf((*numbers)[i]) ? 1 : 0;
  if (infinite > 0 && infinite < numbers->size()) {
    fail(
        "a latent {} has a bound that is infinite for only some of its elements. Make those a site "
        "of their own.",
        family.name);
  }
  return infinite > 0;
}

/// log(count), ..., log(1): the log odds against each piece of a stick that is broken evenly.
Value even_offsets(Index count) {
  return log(static_cast<double>(count) - counting_numbers(count));
}

/// Entry k takes the share sigmoid(u_k - offset_k) of what is left, and the last takes the rest.
Value log_pieces(const Value& u) {
  const Value log_odds = u - even_offsets(u.shape().back());
  const Value zero = with_unit_axis(zeros({u.shape().begin(), u.shape().end() - 1}));
  return -(concatenate({softplus(-log_odds), zero}) +
           concatenate({zero, cumulative_sum(softplus(log_odds))}));
}

/// Stick breaking, under which a Dirichlet's coordinates are independent. The determinant is the
/// product of all the pieces.
Bijection onto_simplex() {
  const auto unconstrain = [](const Value& x) {
    const Index count = x.shape().back() - 1;
    return slice(exact_log(x), 0, count) - log(remaining_sum(slice(x, 1, count))) +
           even_offsets(count);
  };
  return {.suffix = ":sticks",
          .constrain = [](const Value& u) { return exp(log_pieces(u)); },
          .unconstrain = unconstrain,
          .log_jacobian = [](const Value& u) { return sum(log_pieces(u)); },
          .unconstrained_shape =
              [](Shape shape) {
                --shape.back();
                return shape;
              }};
}

Value after_first(const Value& x) { return slice(x, 1, x.shape().back() - 1); }

/// The first entry and the logarithms of the gaps, and then `each`, which keeps the order.
Bijection onto_ordered(const Bijection& each) {
  const auto rising = [](const Value& u) {
    return cumulative_sum(concatenate({slice(u, 0, 1), exp(after_first(u))}));
  };
  const auto unconstrain = [each](const Value& x) {
    const Value v = each.unconstrain(x);
    return concatenate({slice(v, 0, 1), log(after_first(v) - slice(v, 0, v.shape().back() - 1))});
  };
  return {.suffix = each.suffix + ":gaps",
          .constrain = [=](const Value& u) { return each.constrain(rising(u)); },
          .unconstrain = unconstrain,
          .log_jacobian =
              [=](const Value& u) { return sum(after_first(u)) + each.log_jacobian(rising(u)); }};
}

/// The logarithms of the gaps, from the bound on. The general form would take exp of an exp here,
/// and so make a funnel where the first entry nears the bound.
Bijection onto_rising_from(const Value& lower) {
  const auto unconstrain = [=](const Value& x) {
    const Value heights = x - lower;
    const Value earlier = slice(heights, 0, x.shape().back() - 1);
    return log(concatenate({slice(heights, 0, 1), after_first(heights) - earlier}));
  };
  return {.suffix = ":log:gaps",
          .constrain = [=](const Value& u) { return lower + cumulative_sum(exp(u)); },
          .unconstrain = unconstrain,
          .log_jacobian = [](const Value& u) { return sum(u); }};
}

/// The lower bound, if the support has that and no other.
std::optional<Value> only_bound(const Family& family, Parameters parameters) {
  if (family.support == Support::positive) return 0;
  if (family.support != Support::interval) return std::nullopt;
  const Bounds bounds = family.bounds(parameters);
  if (is_open(family, bounds.lower) || !is_open(family, *bounds.upper)) return std::nullopt;
  return bounds.lower;
}

Bijection onto(const Family& family, Parameters parameters) {
  if (family.support == Support::positive) return onto_positives();
  if (family.support == Support::simplex) return onto_simplex();
  if (family.support == Support::ordered) {
    const std::optional<Value> lower = only_bound(*family.base, parameters);
    return lower ? onto_rising_from(*lower) : onto_ordered(onto(*family.base, parameters));
  }
  if (family.support == Support::correlation) {
    return onto_correlations(family.event_shape(parameters).back());
  }
  if (family.support != Support::interval) return onto_reals();
  const Bounds bounds = family.bounds(parameters);
  const Value upper = bounds.upper.value_or(1);
  if (is_open(family, bounds.lower)) {
    return is_open(family, upper) ? onto_reals() : onto_half_line(upper, -1);
  }
  return is_open(family, upper) ? onto_half_line(bounds.lower, 1)
                                : onto_interval(bounds.lower, upper);
}

}  // namespace

std::optional<Bijection> bijection_onto(const Distribution& distribution) {
  if (is_discrete(distribution.support())) return std::nullopt;
  return onto(Family::of(distribution), Family::parameters_of(distribution));
}

}  // namespace dubito
