#include "model/weight_layers.h"

#include <algorithm>
#include <unordered_map>

#include "distributions/family.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "model/observations.h"

namespace dubito {
namespace {

using Uses = std::unordered_map<const Node*, Index>;

bool same(const Value& a, const Value& b) { return &Node::of(a) == &Node::of(b); }
bool applies(const Value& value, std::string_view op) { return Node::of(value).op->name == op; }

const Site* largest_latent(const Model& model, const Data& data, const Value& root) {
  const Site* largest = nullptr;
  for (const Value& value : topological_order({&root, 1})) {
    for (const Site& site : model.sites()) {
      if (!same(site.value, value) || data.contains(site.name)) continue;
      if (largest == nullptr || type_of(value).size() >= type_of(largest->value).size()) {
        largest = &site;
      }
    }
  }
  return largest;
}

/// Follows the weights back to the site, through steps that nothing else uses.
void trace(WeightLayer& layer, const Uses& uses) {
  const Value& weights = Node::of(layer.products[0]).inputs[1];
  const auto shares_weights = [&](const Value& product) {
    return same(Node::of(product).inputs[1], weights);
  };
  // Filters in groups see different inputs, so are not one matrix.
  if (!std::ranges::all_of(layer.products, shares_weights) ||
      applies(layer.products[0], "grouped_conv2d") ||
      (layer.convolves && std::ranges::any_of(layer.products, is_in_loop)) ||
      uses.at(&Node::of(weights)) != std::ssize(layer.products)) {
    return;
  }
  Value source = weights;
  std::optional<Value> scales;
  if (applies(source, "multiply") && !layer.convolves) {
    const std::vector<Value> factors = Node::of(source).inputs;
    const bool scales_first = factors[0].shape() == Shape{layer.fan_in, 1};
    scales = factors[scales_first ? 0 : 1];
    source = factors[scales_first ? 1 : 0];
    if (scales->shape() != Shape{layer.fan_in, 1} || source.shape() != weights.shape()) return;
  }
  const auto used_only_here = [&] {
    return same(source, weights) || uses.at(&Node::of(source)) == 1;
  };
  while (used_only_here() && applies(source, "reshape")) source = Value(Node::of(source).inputs[0]);
  layer.plain = used_only_here() && same(source, layer.site->value);
  if (layer.plain) layer.input_scales = scales;
}

}  // namespace

bool WeightLayer::is_repeated() const { return products.size() > 1 || is_in_loop(products[0]); }

std::vector<WeightLayer> weight_layers(const Model& model, const Data& data) {
  const std::vector<Value> roots = density_arguments(model);
  Uses uses;
  for (const Value& root : roots) ++uses[&Node::of(root)];

  std::vector<WeightLayer> layers;
  for (const Value& value : topological_order(roots)) {
    const Node& node = Node::of(value);
    for (const Value& input : node.inputs) ++uses[&Node::of(input)];
    const bool convolves = applies(value, "conv2d") || applies(value, "grouped_conv2d");
    if (!applies(value, "matmul") && !convolves) continue;
    const Site* site = largest_latent(model, data, node.inputs[1]);
    if (site == nullptr) continue;
    auto layer = std::ranges::find(layers, site, &WeightLayer::site);
    if (layer == layers.end()) {
      const Type& weights = node.input_type(1);
      layer = layers.insert(layer,
                            {.site = site,
                             .convolves = convolves,
                             .fan_in = weights.size() / weights.shape.back(),
                             .reads_data = largest_latent(model, data, node.inputs[0]) == nullptr});
    }
    layer->products.push_back(value);
  }
  for (WeightLayer& layer : layers) trace(layer, uses);
  return layers;
}

bool has_hidden_layer(const Model& model) {
  const std::vector<WeightLayer> layers = weight_layers(model, {});
  const auto is_product = [&](const Value& value) {
    return layer_of(layers, Node::of(value)) != nullptr;
  };
  return std::ranges::any_of(layers, [&](const WeightLayer& layer) {
    const Value& input = Node::of(layer.products[0]).inputs[0];
    return std::ranges::any_of(topological_order({&input, 1}), is_product);
  });
}

const WeightLayer* layer_of(const std::vector<WeightLayer>& layers, const Node& node) {
  if (node.inputs.size() != 2 || !node.type.per_row || node.inputs[1].per_row()) return nullptr;
  for (const WeightLayer& layer : layers) {
    for (const Value& product : layer.products) {
      if (&Node::of(product) == &node) return &layer;
    }
  }
  return nullptr;
}

}  // namespace dubito
