// A normalising flow: skew and tails for each element, and then affine couplings. Every step has
// an explicit inverse, which the path derivative needs.

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/fail.h"
#include "model/guides/joint_guide.h"
#include "ops/families/noise.h"
#include "ops/gradient.h"
#include "ops/internal.h"

namespace dubito {
namespace {

/// An invertible map. Each is the identity when fitting starts.
struct Step {
  std::function<Value(const Value& x)> forward;

  /// Gives x, and adds log |dx/dy| to `log_slope`.
  std::function<Value(const Value& y, Value& log_slope)> inverse;
};

/// Declares a step's parameter, with the spread of its start about 0.
using Declare = std::function<Value(const std::string& role, const Shape& shape, double spread)>;

/// Levels off at `limit`, more slowly than tanh, so that a parameter can still come back.
Value bounded(const Value& x, double limit) { return x / sqrt(1 + square(x / limit)); }
Value sinh(const Value& x) { return (expm1(x) - expm1(-x)) / 2; }

Value asinh(const Value& x) {
  const Value sign = 2 * greater(x, 0) - 1;
  return sign * log(sign * x + sqrt(square(x) + 1));
}

/// y = sinh(tails * asinh(x) + skew), after Jones and Pewsey (2009).
Step sinh_arcsinh(Index size, const Declare& declare) {
  const Value log_tails = bounded(declare("tails", {size}, 0), 1);
  const Value skew = bounded(declare("skew", {size}, 0), 2);
  return {.forward = [=](const Value& x) { return sinh(exp(log_tails) * asinh(x) + skew); },
          .inverse =
              [=](const Value& y, Value& log_slope) {
                Value x = sinh((asinh(y) - skew) / exp(log_tails));
                log_slope = log_slope + sum((log1p(square(x)) - log1p(square(y))) / 2 - log_tails);
                return x;
              }};
}

/// 1 for each element that coupling `number` moves. Pairs of couplings split the elements by one
/// bit of their position after another, so that in time any two are on opposite sides.
Value moved_elements(Index size, Index number) {
  const auto bits = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
  const Index period = Index{1} << static_cast<unsigned>(number / 2 % bits);
  std::vector<float> mask(size);
  for (Index i = 0; i < size; ++i) mask[i] = i / period % 2 != number % 2 ? 1 : 0;
  return Value(Tensor({size}, std::move(mask)));
}

/// Shifts and scales some elements by a network of the others (Dinh, Sohl-Dickstein and Bengio
/// 2017).
Step coupling(const Value& moved, Index units, const Declare& declare) {
  const Index size = moved.shape()[0];
  const double fan_in = std::sqrt(static_cast<double>(size));
  const Value weights = declare("weight", {size, units}, 1) / fan_in;
  const Value bias = declare("bias", {units}, 1);
  const Value to_shift = declare("shift", {units, size}, 0);
  const Value to_stretch = declare("stretch", {units, size}, 0);

  const auto shift_and_log_stretch = [=](const Value& x) {
    const Value hidden =
        silu(matmul(x * (1 - moved), weights) + bias) / std::sqrt(static_cast<double>(units));
    return std::pair(moved * matmul(hidden, to_shift),
                     moved * bounded(matmul(hidden, to_stretch), 2));
  };
  return {.forward =
              [=](const Value& x) {
                const auto [shift, log_stretch] = shift_and_log_stretch(x);
                return x * exp(log_stretch) + shift;
              },
          .inverse =
              [=](const Value& y, Value& log_slope) {
                const auto [shift, log_stretch] = shift_and_log_stretch(y);
                log_slope = log_slope - sum(log_stretch);
                return (y - shift) / exp(log_stretch);
              }};
}

Dependence flowing(const std::string& name, Index size, const FlowSize& flow_size) {
  std::vector<Parameter> parameters;
  std::vector<Step> steps;
  const Declare declare = [&](const std::string& role, const Shape& shape, double spread) {
    // Held until the sites have their scales, or every step would strain to widen the narrow start.
    parameters.push_back({.name = fmt::format("{}:flow{}.{}", name, steps.size(), role),
                          .shape = shape,
                          .start = {.spread = spread, .held_in_warmup = true},
                          .prior_scale = 0.3});
    return parameters.back().value();
  };
  steps.push_back(sinh_arcsinh(size, declare));
  for (Index number = 0; size > 1 && number < flow_size.couplings; ++number) {
    steps.push_back(coupling(moved_elements(size, number), flow_size.units, declare));
  }

  Value y = normal_noise(name + ":joint", {.shape = {size}});
  for (const Step& step : steps) y = step.forward(y);

  const Value held = stop_gradient(y);
  Value x = held;
  Value log_density = 0;
  std::for_each(steps.rbegin(), steps.rend(),
                [&](const Step& step) { x = step.inverse(x, log_density); });
  log_density = log_density + sum(Normal(0, 1).log_prob(x));
  return {parameters, {y, log_density, gradients(log_density, {&held, 1})[0]}};
}

}  // namespace

Guide flow(const std::string& sites, const FlowSize& size) {
  if (size.couplings < 0 || size.units < 1) {
    fail("flow(\"{}\"): has {} couplings of {} units, but needs 0 or more of at least 1.", sites,
         size.couplings, size.units);
  }
  return joint_guide("flow", sites, [size](const std::string& name, Index elements) {
    return flowing(name, elements, size);
  });
}

}  // namespace dubito
