#include "model/dropout_guide.h"

#include <algorithm>

#include "core/fail.h"
#include "dubito/ops.h"
#include "graph/node.h"
#include "model/weight_layers.h"
#include "ops/noise.h"

namespace dubito {

BoundGuide dropout_guide(const Model& model, const Data& data, const DropoutRates& rates,
                         const SiteNames& sites) {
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
    return layer.reads_data && !layer.convolves && layer.products.size() == 1 && layer.fan_in <= 64;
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
