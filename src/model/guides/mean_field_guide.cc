#include "model/guides/mean_field_guide.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "model/guides/estimators.h"
#include "model/guides/location_scale.h"
#include "model/traits.h"
#include "model/weight_layers.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

/// Among a network's many weights a mean field is far from the posterior, where the path derivative
/// is no quieter than the analytic entropy.
StandIn gaussian_stand_in(const Site& site, Index rows, bool layered) {
  const LocationScale q(site, rows);
  const Value log_scale = q.log_scale.value();
  const StandardDraw noise = standard_normal(site.name, type_of(log_scale));
  const Value draw = q.at(noise.value);
  if (const auto prior = as_normal(site.distribution)) {
    const double unit = unit_of(site);
    const Value kl =
        kl_from_normal(q.mean.value(), log_scale, {prior->location / unit, prior->scale / unit});
    return {{q.mean, q.log_scale}, unit * draw, -kl, estimator::analytic_kl};
  }
  if (!layered) return q.along_path(site, noise);

  const Bijection bijection = bijection_for(site);
  const Value value = bijection.constrain(draw);
  const Value entropy = sum(log_scale + (1 + std::log(2 * std::numbers::pi)) / 2);
  return {{q.mean, q.log_scale},
          value,
          total_log_prob(site.distribution, value) + bijection.log_jacobian(draw) + entropy,
          estimator::analytic_entropy};
}

/// Starts at even odds.
StandIn finite_stand_in(const Site& site, Index rows) {
  const std::optional<Index> count = value_count(site.distribution);
  if (!count) {
    fail(
        "site \"{}\" is {}, with no fixed number of values for mean_field to weigh. Bind it to a "
        "custom guide.",
        site.name, Family::of(site.distribution).name);
  }
  Parameter logits{site.name + ":logits", site.value.shape(), {.spread = 0}};
  if (*count != 2) logits.shape.push_back(*count);
  if (site.value.per_row()) logits = by_row(logits, rows);
  const Distribution q =
      *count == 2 ? Bernoulli(sigmoid(logits.value())) : Categorical(logits.value());
  StandIn stand_in = stand_in_from(site, q, guide_draw(site, q));
  stand_in.parameters = {logits};
  return stand_in;
}

/// Outputs are independent Gaussians only if no weight serves a row twice.
bool can_draw_outputs(const WeightLayer& layer) {
  return layer.plain && !layer.convolves && layer.products.size() == 1 &&
         layer.products[0].shape().size() == 1 &&
         Family::of(layer.site->distribution).support == Support::real;
}

/// x W is Normal with mean x M and variance x^2 S^2.
Value draw_outputs(const WeightLayer& layer, const Node& product) {
  const LocationScale q(*layer.site, 0);
  const Shape& shape = product.inputs[1].shape();
  const Value x = product.inputs[0] * (layer.input_scales ? flatten(*layer.input_scales) : 1) *
                  unit_of(*layer.site);
  const Value variance = matmul(square(x), reshape(square(exp(q.log_scale.value())), shape));
  // The floor keeps the square root's gradient finite on an input of zeros.
  return matmul(x, reshape(q.mean.value(), shape)) +
         sqrt(variance + 1e-16) * normal_noise(layer.site->name, product.type);
}

}  // namespace

BoundGuide mean_field_guide(const Scope& scope) {
  const auto stand_in = [rows = scope.rows, layered = has_layers(scope.model)](const Site& site) {
    return is_discrete(site.distribution.support()) ? finite_stand_in(site, rows)
                                                    : gaussian_stand_in(site, rows, layered);
  };
  if (!scope.local_noise) return {.stand_in = stand_in};

  std::vector<WeightLayer> layers = weight_layers(scope.model, scope.data);
  std::erase_if(layers, [&](const WeightLayer& layer) {
    return std::ranges::count(scope.sites, layer.site) == 0 || !can_draw_outputs(layer);
  });
  const auto perturb = [layers](const Node& original, const Value& rebuilt, Purpose purpose) {
    const WeightLayer* layer = purpose == Purpose::fitting ? layer_of(layers, original) : nullptr;
    return layer == nullptr ? rebuilt : draw_outputs(*layer, Node::of(rebuilt));
  };
  return {.stand_in = stand_in, .perturb = perturb};
}

BoundGuide mean_field_guide(const Model& model, const Data& data, bool local_noise) {
  return mean_field_guide(whole_scope(model, data, local_noise));
}

Guide mean_field(const std::string& sites) {
  return GuideBinding::wrap({.kind = "mean_field",
                             .pattern = sites,
                             .takes_discrete = true,
                             .takes_per_row = true,
                             .bind = [](const Scope& scope) { return mean_field_guide(scope); }});
}

}  // namespace dubito
