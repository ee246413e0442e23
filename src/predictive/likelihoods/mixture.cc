// The flexible likelihood: a mixture of normals whose weights, locations and scales all follow the
// inputs (Bishop 1994), on a warped target. A value at an end of the support is censored there
// (Tobin 1958), and one on a grid stands for its whole step.

#include <numbers>
#include <numeric>

#include "dubito/ops.h"
#include "ops/internal.h"
#include "predictive/likelihoods/likelihood.h"
#include "predictive/likelihoods/target_shape.h"
#include "predictive/likelihoods/warped_draws.h"

namespace dubito {
namespace {

constexpr Index components = WarpedDraws::components;
constexpr double least_scale = 1e-3;
constexpr double open_end = ObservedTarget::open_end;

std::vector<LikelihoodParameter> mixture_parameters() {
  using Units = LikelihoodParameter::Units;
  std::vector<LikelihoodParameter> all{{"latent_location", Units::location}};
  for (const auto& [name, units] :
       {std::pair{"offset", Units::scale}, {"scale", Units::scale}, {"logit", Units::none}}) {
    for (Index k = 1; k <= components; ++k) all.push_back({name + std::to_string(k), units});
  }
  for (const char* name : {"log_shift", "log_from", "log_to"})
    all.push_back({.name = name, .usual = 0});
  all.push_back({.name = "lowest", .usual = -unbounded});
  all.push_back({.name = "highest", .usual = unbounded});
  all.push_back({.name = "step", .usual = 0});
  return all;
}

/// The shift whose logarithm makes the values as skewed as a normal's, if they lean to the right.
std::optional<double> best_shift(std::span<const double> values, const TargetShape& shape) {
  constexpr Index most_values = 20'000;
  std::vector<double> inner;
  for (Index i = 0; i < std::ssize(values); i += 1 + std::ssize(values) / most_values) {
    if (values[i] > shape.support.lowest)
      inner.push_back(std::clamp(values[i], shape.least, shape.top_of_bulk));
  }
  // About the skewness of a normal that has lost its lower tail to the pile at the bound.
  const double piled =
      static_cast<double>(std::ranges::count(values, shape.support.lowest)) / std::ssize(values);
  const double wanted = 1.45 * std::sqrt(piled);
  const bool leans =
      shape.top_of_bulk < shape.greatest || skewness_of(inner) >= std::max(wanted, 0.5);
  if (inner.size() < 10 || !leans) return std::nullopt;

  // The logarithm's pole stays clear of the values, or the least of them would become outliers.
  std::ranges::sort(inner);
  const double clearance = std::max({inner[inner.size() / 50] - shape.least, shape.support.step,
                                     1e-9 * (shape.greatest - shape.least)}) /
                           4;
  std::vector<double> logs(inner.size());
  double gap = shape.top_of_bulk - shape.least;
  for (; gap > clearance; gap /= 1.25) {
    std::ranges::transform(inner, logs.begin(),
                           [&](double y) { return std::log(y - shape.least + gap); });
    if (skewness_of(logs) <= wanted) break;
  }
  return gap - shape.least;
}

/// The logarithm stops short of the largest values. Their size then counts in the fit as it does
/// in the mean, which a guess at the far tail would otherwise decide.
double start_of_tail(std::span<const double> values, const TargetShape& shape) {
  std::vector<double> inner(values.begin(), values.end());
  std::erase_if(inner, [&](double y) { return y <= shape.least; });
  const auto start = inner.begin() + std::ssize(inner) * 99 / 100;
  std::ranges::nth_element(inner, start);
  double beyond_bulk = shape.greatest;
  for (const double y : inner) {
    if (y > shape.top_of_bulk) beyond_bulk = std::min(beyond_bulk, y);
  }
  return std::min(shape.top_of_bulk < shape.greatest ? std::max(*start, beyond_bulk) : *start,
                  shape.greatest);
}

struct Constants {
  Warp warp;
  TargetSupport support;
};

Constants constants_of(const TargetEncoding& target) {
  static const std::vector<LikelihoodParameter> all = mixture_parameters();
  const auto at = [&](Index i) { return all[WarpedDraws::first_constant + i].constant_of(target); };
  return {Warp(at(0), at(1), at(2)), {at(3), at(4), at(5)}};
}

void learn_mixture(TargetEncoding& target, std::span<const double> values) {
  const TargetShape shape = shape_of_target(values);
  std::map<std::string, double>& constants = target.constants;
  constants = {{"least", shape.least}, {"greatest", shape.greatest}};
  add_bounds(target, shape.support);
  if (shape.support.step > 0) constants["step"] = shape.support.step;
  if (const std::optional<double> shift = best_shift(values, shape)) {
    constants.insert({{"log_shift", *shift},
                      {"log_from", shape.least},
                      {"log_to", start_of_tail(values, shape)}});
  }

  const Warp warp = constants_of(target).warp;
  std::vector<double> latent;
  latent.reserve(values.size());
  for (const double y : values)
    latent.push_back(warp.latent(std::clamp(y, shape.least, shape.greatest)));
  const double centre = std::accumulate(latent.begin(), latent.end(), 0.0) / std::ssize(latent);
  const double range = warp.latent(shape.greatest) - warp.latent(shape.least);
  double variance = 0;  // In units of the range, so that the squares of small values do not vanish.
  for (const double z : latent) variance += std::pow((z - centre) / range, 2) / std::ssize(latent);
  target.scaling = {centre, range > 0 ? range * std::sqrt(variance) : 1};
  constants["has_spike"] = shape.spike ? 1 : 0;
  constants["spike"] =
      shape.spike ? (warp.latent(*shape.spike) - centre) / target.scaling.scale : 0;
}

ObservedTarget observe(const TargetEncoding& target, double y, bool censored) {
  const auto [warp, support] = constants_of(target);
  y = std::clamp(y, target.constants.at("least"), target.constants.at("greatest"));
  const auto scaled = [&](double z) { return (z - target.scaling.centre) / target.scaling.scale; };
  const double value = scaled(warp.latent(y));
  const auto end = [&](double z) { return std::clamp(scaled(z), -open_end, open_end); };

  auto [lower, upper] = latent_interval(warp, support, y);
  const bool is_open = censored || std::isinf(upper - lower);
  const double log_slope = is_open ? 0 : warp.log_slope(y) + std::log(target.scaling.scale);
  if (!is_open && lower == upper) return {.value = value, .log_slope = log_slope};
  // A row that is known only to be at least the lowest value says nothing.
  if (censored && std::isinf(lower)) return {.value = value, .lower = -open_end / 4};
  return {value, log_slope, end(lower), censored ? open_end : end(upper)};
}

std::vector<Value> build_mixture(const Head& head) {
  const Value log_scale = head.shared("log_scale", -1, 2, -1) + head.slopes("log_scale", 1, 0.5)[0];
  // Else a spare component would take the rows that the location has yet to learn, and keep them.
  head.hold_in_warmup();
  const std::vector<Value> slopes = head.slopes("shape", 3 * components, 0.5);
  // In units of the noise, so that a component which no row uses stays near the others.
  const Value unit = 2 * exp(minimum(log_scale, 4));
  std::vector<Value> offsets;
  std::vector<Value> scales;
  std::vector<Value> logits;
  for (Index k = 0; k < components; ++k) {
    const auto part = [&](const char* name, Index position, double start) {
      return head.shared(name + std::to_string(k + 1), 0, 1, start) +
             slopes[position * components + k];
    };
    offsets.push_back(unit * part("offset", 0, 0.7 * static_cast<double>(k - 1)));
    scales.push_back(exp(minimum(log_scale + part("log_scale", 1, 0), 4)) + least_scale);
    logits.push_back(part("logit", 2, 0));
  }
  // A value that many rows share has the middle component to itself.
  if (const Value has_spike = *head.constant("has_spike"); compute(sum(has_spike))[0] > 0) {
    offsets[1] = blend(has_spike, *head.constant("spike") - head.location, offsets[1]);
    scales[1] = blend(has_spike, least_scale, scales[1]);
  }
  std::vector<Value> all{head.location};
  for (const auto* group : {&offsets, &scales, &logits})
    all.insert(all.end(), group->begin(), group->end());
  return all;
}

Value by_component(Parameters p, Index group) {
  const Parameters own = p.subspan(1 + group * components, components);
  return stack({own.begin(), own.end()});
}

/// An interval with two ends counts by its mean density, so that the loss is like an exact value's.
Value mixture_log_prob(Parameters p, const Value& x) {
  const Value& lower = p[p.size() - 2];
  const Value& upper = p.back();
  const Value width = upper - lower;
  const Value is_exact = greater(width, 1.5 * open_end);
  const Value log_width = where_positive(log(width), 0.5 * open_end - width);

  const Value location = p[0] + by_component(p, 0);
  const Value scale = by_component(p, 1);
  const Value logits = by_component(p, 2);
  const Value precision = 1 / scale;
  const Value density =
      -0.5 * square((x - location) * precision) - log(scale) - std::log(2 * std::numbers::pi) / 2;
  const Value mass =
      log_normal_mass((lower - location) * precision, (upper - location) * precision);
  return log_sum_exp(logits + is_exact * density + mass, 0) - log_sum_exp(logits, 0) - log_width;
}

/// That of a normal with the mixture's mean and variance.
Value mixture_residual(Parameters p, const Value& x) {
  const Value weights = softmax(by_component(p, 2), 0);
  const Value offsets = by_component(p, 0);
  const Value offset = sum(weights * offsets, 0);
  const Value variance = sum(weights * (square(by_component(p, 1)) + square(offsets - offset)), 0);
  return (p[0] + stop_gradient(offset) - x) / stop_gradient(sqrt(variance));
}

}  // namespace

LikelihoodSpec mixture_likelihood() {
  return {.word = "mixture",
          .family = "mixture",
          .parameters = mixture_parameters(),
          .draws = []() -> std::unique_ptr<DrawSet> { return std::make_unique<WarpedDraws>(); },
          .learn = learn_mixture,
          .build = build_mixture,
          .log_prob = mixture_log_prob,
          .residual = mixture_residual,
          .observe = observe};
}

}  // namespace dubito
