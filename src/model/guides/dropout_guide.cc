#include "model/guides/dropout_guide.h"

#include <algorithm>

#include "core/fail.h"
#include "dubito/ops.h"
#include "graph/node.h"
#include "model/observations.h"
#include "model/weight_layers.h"
#include "ops/families/dropout_point.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

bool has_dropout_points(const Model& model) {
  return std::ranges::any_of(topological_order(density_arguments(model)), [](const Value& value) {
    return dropout_rate(Node::of(value)).has_value();
  });
}

BoundGuide masks_at_points(std::optional<double> asked_rate) {
  BoundGuide guide = point_guide(/*with_jacobian=*/false);
  guide.perturb = [asked_rate](const Node& original, const Value& rebuilt, Purpose purpose) {
    const std::optional<double> rate = dropout_rate(original);
    if (!rate) return rebuilt;
    const Type type{.shape = rebuilt.shape(), .per_row = purpose == Purpose::fitting};
    return rebuilt * dropout_mask(original.attributes.label, type, asked_rate.value_or(*rate));
  };
  return guide;
}

}  // namespace

BoundGuide dropout_guide(const Model& model, const Data& data, const DropoutRates& rates,
                         const SiteNames& sites) {
  if (has_dropout_points(model)) return masks_at_points(rates.rate);
  const auto is_trained = [](const Site& site) { return site.start.trained.has_value(); };
  if (!rates.rate && std::ranges::any_of(model.sites(), is_trained)) {
    fail(
        "the trained network has no dropout before a random layer. Exporters remove it in eval "
        "mode: call train() on each Dropout module after eval() on the network, and export again "
        "(with dynamo=False, also pass training=torch.onnx.TrainingMode.PRESERVE). Or add dropout "
        "that it was not trained with, by giving the option dropout a rate.");
  }

  std::vector<WeightLayer> layers = weight_layers(model, data);
  std::erase_if(layers, [&](const WeightLayer& layer) {
    return !sites.empty() && std::ranges::count(sites, layer.site->name) == 0;
  });
  if (rates.dense_only) std::erase_if(layers, [](const WeightLayer& l) { return l.convolves; });
  if (layers.empty()) {
    fail("dropout masks the inputs of {}layers with latent weights, and the model has none.",
         rates.dense_only ? "dense " : "");
  }
  // A table's columns are not redundant: a draw that lacks one is wrong, not merely unsure.
  const auto reads_columns = [](const WeightLayer& layer) {
    return layer.reads_data && !layer.convolves && !layer.is_repeated() && layer.fan_in <= 64;
  };
  if (!rates.rate && !std::ranges::all_of(layers, reads_columns))
    std::erase_if(layers, reads_columns);

  // A narrow layer has little to spare.
  const auto rate_of = [rates](const WeightLayer& layer) {
    return rates.rate.value_or(layer.fan_in <= 64 ? 0.05 : 0.25);
  };

  // The KL term is the prior's, for the share of the weights that is kept. For the prior
  // Normal(0, 1/l^2), that is the paper's weight decay of l^2 (1 - p) / (2 N) on a row's loss.
  const auto stand_in = [=](const Site& site) {
    StandIn point = point_guide(/*with_jacobian=*/false).stand_in(site);
    const auto owns = [&](const WeightLayer& layer) { return layer.site->name == site.name; };
    if (const auto layer = std::ranges::find_if(layers, owns); layer != layers.end()) {
      point.log_density = (1 - rate_of(*layer)) * point.log_density;
    }
    return point;
  };

  const auto perturb = [=](const Node& original, const Value& rebuilt, Purpose purpose) {
    const WeightLayer* layer = layer_of(layers, original);
    if (layer == nullptr) return rebuilt;
    const Node& product = Node::of(rebuilt);
    const Type type{.shape = product.inputs[0].shape(), .per_row = purpose == Purpose::fitting};
    const Value mask = dropout_mask(layer->site->name, type, rate_of(*layer));
    return Node::make(*product.op, {product.inputs[0] * mask, product.inputs[1]},
                      product.attributes);
  };
  return {.stand_in = stand_in, .perturb = perturb};
}

}  // namespace dubito
