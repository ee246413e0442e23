#include "core/fail.h"
#include "core/shape.h"
#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/support.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

Index classes_of(Parameters p) { return p[0].shape().back(); }

Value categorical_log_density(Parameters p, const Value& x) {
  if (p[0].shape().size() == 1) return gather(log_softmax(p[0]), x);
  const Value chosen = equal(with_unit_axis(x), counting_numbers(classes_of(p)));
  return sum(where_positive(log_softmax(p[0]), chosen), -1);
}

/// Counts the cumulative probabilities that a uniform number passes. Adding zero times their total
/// lets NaN through.
Value categorical_draw(Parameters p, const Randomness& noise) {
  const Value cumulative = stop_gradient(cumulative_sum(softmax(p[0])));
  const Value total = slice(cumulative, classes_of(p) - 1, 1);
  return sum(greater(with_unit_axis(noise.uniform()) * total, cumulative) + 0 * total, -1);
}

Value categorical_mean(Parameters p) {
  return sum(softmax(p[0]) * counting_numbers(classes_of(p)), -1);
}

Value variance(Parameters p) {
  const Value deviations = counting_numbers(classes_of(p)) - with_unit_axis(categorical_mean(p));
  return sum(softmax(p[0]) * square(deviations), -1);
}

Value categorical_divergence(Parameters q, Parameters p) {
  const Value weights = softmax(q[0]);
  return sum(weights * where_positive(log_softmax(q[0]) - log_softmax(p[0]), weights), -1);
}

/// 2 sqrt(p), once for each element of `x`. By the logits, its J' J is diag(p) - p p'.
Value categorical_residual(Parameters p, const Value& x) {
  return 2 * exp(0.5 * log_softmax(p[0])) + 0 * with_unit_axis(x);
}

Bounds categorical_bounds(Parameters p) { return {0, static_cast<double>(classes_of(p) - 1)}; }

TailMasses categorical_tails(Parameters p) {
  return {[logits = p[0], classes = counting_numbers(classes_of(p))](const Value& x,
                                                                     const Value& above) {
    const Value counted = equal(classes > with_unit_axis(x), with_unit_axis(above));
    return log_total(log_softmax(logits) + log(counted));
  }};
}

Distribution truncated_classes(Parameters p, const Value& lower, const Value& upper) {
  const Bounds range{with_unit_axis(lower), with_unit_axis(upper)};
  return Categorical(p[0] + log(within(range, counting_numbers(classes_of(p)))));
}

}  // namespace

Distribution Categorical(const Value& logits) {
  static const Family family{.name = "categorical",
                             .parameter_names = {"logits"},
                             .parameter_axes = {1},
                             .support = Support::classes,
                             .bounds = categorical_bounds,
                             .log_prob = categorical_log_density,
                             .draw = categorical_draw,
                             .reparameterised = false,
                             .mean = categorical_mean,
                             .variance = variance,
                             .divergence = categorical_divergence,
                             .residual = categorical_residual,
                             .tails = categorical_tails,
                             .truncated = truncated_classes};
  if (logits.shape().empty()) {
    fail("Categorical: the logits have shape {}, but must be a vector.", to_string(logits.shape()));
  }
  return family.make({logits});
}

// sigmoid(b) - sigmoid(a) = sigmoid(b) sigmoid(-a) (1 - exp(a - b)), which loses no digits.
Distribution OrderedLogistic(const Value& location, const Value& cutpoints) {
  if (cutpoints.shape().empty()) {
    fail("OrderedLogistic: the cutpoints have shape {}, but must be a vector.",
         to_string(cutpoints.shape()));
  }
  const auto between_zeros = [](const Value& x, bool before, bool after) {
    std::vector<Value> parts{x};
    const Value zero = with_unit_axis(zeros({x.shape().begin(), x.shape().end() - 1}));
    if (before) parts.insert(parts.begin(), zero);
    if (after) parts.push_back(zero);
    return concatenate(parts);
  };
  const Value margins = cutpoints - with_unit_axis(location);
  const Value logits = -(between_zeros(softplus(-margins), false, true) +
                         between_zeros(softplus(margins), true, false));
  const Index inner = cutpoints.shape().back() - 1;
  if (inner == 0) return Categorical(logits);
  const Value gaps = slice(cutpoints, 1, inner) - slice(cutpoints, 0, inner);
  check_parameter("OrderedLogistic", "gap between two cutpoints", gaps, "positive",
                  [](double x) { return x > 0; });
  return Categorical(logits + between_zeros(log(-expm1(-gaps)), true, true));
}

}  // namespace dubito
