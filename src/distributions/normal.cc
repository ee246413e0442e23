#include "distributions/normal.h"

#include <cmath>
#include <numbers>

#include "distributions/arguments.h"
#include "distributions/family.h"
#include "distributions/tails.h"
#include "ops/internal.h"

namespace dubito {
namespace {

using std::numbers::pi;

Value log_normaliser(const Value& scale) { return log(scale) + std::log(2 * pi) / 2; }

/// Inverted before it is squared, or the gradient at a tiny scale would overflow.
Value half_precision(const Value& scale) { return 0.5 * square(1 / scale); }

Value log_density(const Value& x, const Value& location, const Value& scale) {
  return -0.5 * square((x - location) / scale) - log_normaliser(scale);
}

/// For a global `x` whose elements share their parameters, as a layer's weights do.
std::optional<Value> total_in_one_pass(Parameters parameters, const Value& x) {
  const Value& location = parameters[0];
  const Value& scale = parameters[1];
  if (x.per_row() || type_of(location) != Type{} || type_of(scale) != Type{}) return std::nullopt;
  const auto count = static_cast<double>(type_of(x).size());
  return squared_distance(x, location) * -half_precision(scale) - count * log_normaliser(scale);
}

Value scale_divergence(const Value& q_scale, const Value& p_scale) {
  return 0.5 * (square(q_scale / p_scale) - 1) + log(p_scale) - log(q_scale);
}

/// Also that of the log-normal, since no bijection changes a divergence.
Value divergence(Parameters q, Parameters p) {
  return 0.5 * square((q[0] - p[0]) / p[1]) + scale_divergence(q[1], p[1]);
}

Value draw(Parameters p, const Randomness& noise) { return p[0] + p[1] * noise.normal(); }

Value residual(Parameters p, const Value& x) { return (p[0] - x) / stop_gradient(p[1]); }

const Family& normal() {
  static const Family family{
      .name = "normal",
      .parameter_names = {"location", "scale"},
      .log_prob = [](Parameters p, const Value& x) { return log_density(x, p[0], p[1]); },
      .fast_total = total_in_one_pass,
      .draw = draw,
      .mean = [](Parameters p) { return p[0]; },
      .variance = [](Parameters p) { return square(p[1]); },
      .divergence = divergence,
      .typical = [](Parameters p) { return p[0]; },
      .residual = residual,
      .tails = [](Parameters p) { return real_tails({Law::normal}, p[0], p[1]); }};
  return family;
}

}  // namespace

Distribution Normal(const Value& location, const Value& scale) {
  return normal().make({location, positive_parameter("Normal", "scale", scale)});
}

Distribution HalfNormal(const Value& scale) {
  static const Family family{
      .name = "half-normal",
      .parameter_names = {"scale"},
      .support = Support::positive,
      .includes_bounds = true,
      .log_prob = [](Parameters p,
                     const Value& x) { return log_density(x, 0, p[0]) + std::numbers::ln2; },
      .draw = [](Parameters p, const Randomness& noise) { return p[0] * abs(noise.normal()); },
      .mean = [](Parameters p) { return p[0] * std::sqrt(2 / pi); },
      .variance = [](Parameters p) { return square(p[0]) * (1 - 2 / pi); },
      .divergence = [](Parameters q, Parameters p) { return scale_divergence(q[0], p[0]); },
      .typical = [](Parameters p) { return p[0]; },
      .residual = [](Parameters p,
                     const Value& x) { return std::numbers::sqrt2 * (log(p[0]) - log(x)); },
      .tails =
          [](Parameters p) {
            return positive_tails({Law::log_gamma, {0.5}}, log(std::numbers::sqrt2 * p[0]), 2);
          }};
  return family.make({positive_parameter("HalfNormal", "scale", scale)});
}

Distribution LogNormal(const Value& location, const Value& scale) {
  const auto log_prob = [](Parameters p, const Value& x) {
    const Value log_x = exact_log(x);
    return log_density(log_x, p[0], p[1]) - log_x;
  };
  static const Family family{
      .name = "log-normal",
      .parameter_names = {"location_of_log", "scale_of_log"},
      .support = Support::positive,
      .log_prob = log_prob,
      .draw = [](Parameters p, const Randomness& noise) { return exp(draw(p, noise)); },
      .mean = [](Parameters p) { return exp(p[0] + 0.5 * square(p[1])); },
      .variance = [](Parameters p) { return expm1(square(p[1])) * exp(2 * p[0] + square(p[1])); },
      .divergence = divergence,
      .typical = [](Parameters p) { return exp(p[0]); },
      .residual = [](Parameters p, const Value& x) { return residual(p, exact_log(x)); },
      .tails = [](Parameters p) { return positive_tails({Law::normal}, p[0], 1 / p[1]); }};
  return family.make({location, positive_parameter("LogNormal", "scale", scale)});
}

std::optional<NormalParameters> as_normal(const Distribution& distribution) {
  if (&Family::of(distribution) != &normal()) return std::nullopt;
  const Parameters parameters = Family::parameters_of(distribution);
  return NormalParameters{parameters[0], parameters[1]};
}

Value kl_from_normal(const Value& mean, const Value& log_scale, const NormalParameters& p) {
  const Value second_moment = square(mean - p.location) + square(exp(log_scale));
  return sum(second_moment * half_precision(p.scale) - log_scale + (log(p.scale) - 0.5));
}

}  // namespace dubito
