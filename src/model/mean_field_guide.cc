#include "model/mean_field_guide.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "distributions/normal.h"
#include "dubito/ops.h"
#include "model/weight_layers.h"
#include "ops/noise.h"

namespace dubito {
namespace {

struct Gaussian {
  Parameter mean;
  Parameter log_scale;
};

Gaussian gaussian_for(const Site& site) {
  const Parameter base = unconstrained(site);
  // A narrow start lets the means learn before the noise sets in.
  const Start narrow{.mean = std::log(0.01 * std::min(base.prior_scale, 1.0)),
                     .spread = 0,
                     .held_in_warmup = site.start.held_in_warmup};
  return {.mean = {base.name + ":mean", base.shape, base.start, base.prior_scale},
          .log_scale = {base.name + ":log_scale", base.shape, narrow}};
}

StandIn stand_in(const Site& site) {
  const Gaussian q = gaussian_for(site);
  const std::vector<Parameter> parameters{q.mean, q.log_scale};
  const Value mean = q.mean.value();
  const Value log_scale = q.log_scale.value();

  const Bijection& bijection = bijection_for(site);
  const Value draw = mean + exp(log_scale) * normal_noise(site.name, type_of(mean));
  const Value value = bijection.constrain(draw);
  if (const auto prior = as_normal(site.distribution)) {
    return {parameters, value, -kl_from_normal(mean, log_scale, *prior)};
  }
  const Value entropy = sum(log_scale + (1 + std::log(2 * std::numbers::pi)) / 2);
  return {parameters, value,
          total_log_prob(site.distribution, value) + bijection.log_jacobian(draw) + entropy};
}

/// Outputs are independent Gaussians only if no weight serves a row twice.
bool can_draw_outputs(const WeightLayer& layer) {
  return layer.plain && !layer.convolves && layer.products.size() == 1 &&
         layer.products[0].shape().size() == 1 &&
         Family::of(layer.site->distribution).support == Support::real;
}

/// x W is Normal with mean x M and variance x^2 S^2.
Value draw_outputs(const WeightLayer& layer, const Node& product) {
  const Gaussian q = gaussian_for(*layer.site);
  const Shape& shape = product.inputs[1].shape();
  const Value x = product.inputs[0] * (layer.input_scales ? flatten(*layer.input_scales) : 1);
  const Value variance = matmul(square(x), reshape(square(exp(q.log_scale.value())), shape));
  // The floor keeps the square root's gradient finite on an input of zeros.
  return matmul(x, reshape(q.mean.value(), shape)) +
         sqrt(variance + 1e-16) * normal_noise(layer.site->name, product.type);
}

}  // namespace

BoundGuide mean_field_guide(const Model& model, const Data& data, bool local) {
  std::vector<WeightLayer> layers = weight_layers(model, data);
  std::erase_if(layers,
                [&](const WeightLayer& layer) { return !local || !can_draw_outputs(layer); });
  const auto perturb = [layers](const Node& original, const Value& rebuilt, Purpose purpose) {
    const WeightLayer* layer = purpose == Purpose::fitting ? layer_of(layers, original) : nullptr;
    return layer == nullptr ? rebuilt : draw_outputs(*layer, Node::of(rebuilt));
  };
  return {.stand_in = stand_in, .perturb = perturb};
}

}  // namespace dubito
