#include "onnx/heads.h"

#include <algorithm>
#include <set>

#include "dubito/ops.h"
#include "graph/leaves.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/compute.h"
#include "ops/families/dropout_point.h"

namespace dubito::onnx {

Value features_of(const Network& network) {
  const Value end = network.logits.value_or(network.output);
  for (const Node* node = &Node::of(end); !node->inputs.empty();
       node = &Node::of(node->inputs[0])) {
    const Value& last = node->inputs.back();
    const bool is_last_layer =
        is_variable(Node::of(last)) &&
        Node::of(last).attributes.label == network.layers.back().weights_name();
    if (is_last_layer && network.layers.size() > 1)
      return without_dropout_points({node->inputs.data(), 1})[0];
    const bool shifts = node->op->name == "add" && (!last.per_row() || last.shape().empty());
    if (node->op->view == nullptr && node->op->name != "permute" && !shifts) break;
  }
  return end.shape().size() == 3 ? permute(end, {1, 2, 0}) : end;
}

void replace_head(Network& network, const Value& features, Index outputs) {
  constexpr double usual_dropout = 0.1;
  std::set<std::string> used;
  for (const Value& value : variables_of({&features, 1}))
    used.insert(Node::of(value).attributes.label);
  std::vector<WeightLayer>& layers = network.layers;
  const auto is_unused = [&](const WeightLayer& layer) {
    return !used.contains(layer.weights_name());
  };

  // Its draws go into a Linear, under the name of the one that it replaces.
  const std::string old_name = layers.back().weights_source.name;
  const bool inherits = is_unused(layers.back()) && layers.back().weights.shape().size() == 2 &&
                        old_name.ends_with(".weight");
  std::string name = inherits ? layers.back().name : "head";
  std::erase_if(layers, is_unused);
  while (std::ranges::count(layers, name, &WeightLayer::name) > 0) name += '_';

  const Index width = features.shape().back();
  const WeightLayer& head = layers.emplace_back(
      WeightLayer{.name = name,
                  .weights = Tensor({width, outputs}, std::vector<float>(width * outputs)),
                  .bias = Tensor({outputs}, std::vector<float>(outputs)),
                  .dropouts = {"dropout.head"},
                  .weights_source = {name + ".weight", transpose},
                  .bias_source = Source{name + ".bias", std::identity()},
                  .is_fresh = true});
  network.feature_centre = Tensor({width}, std::vector<float>(width));
  const Value centred = features - variable(Network::centre_name, {.shape = {width}});
  network.output = matmul(dropout_point(centred, head.dropouts[0], usual_dropout),
                          variable(head.weights_name(), {.shape = {width, outputs}})) +
                   variable(head.bias_name(), {.shape = {outputs}});
  network.logits.reset();
  network.ends_with_layer = true;
}

}  // namespace dubito::onnx
