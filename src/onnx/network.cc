// Giving an imported network its weights: as constants, or as sites.

#include "onnx/network.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "core/fail.h"
#include "core/hash.h"
#include "core/key.h"
#include "core/shape.h"
#include "dubito/nn.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "nn/layers.h"
#include "ops/families/dropout_point.h"
#include "ops/internal.h"

namespace dubito {
namespace onnx {
namespace {

double root_mean_square(const Tensor& tensor) {
  double sum = 0;
  for (const double value : tensor.values<float>()) sum += value * value;
  return std::sqrt(sum / static_cast<double>(tensor.size()));
}

/// A layer with no bias gets zeros, which the fused kernels take at no cost.
Bindings trained_values(const Network& network, const Value& x) {
  Bindings bindings{{Network::input_name, x}};
  if (network.feature_centre) bindings.emplace(Network::centre_name, *network.feature_centre);
  for (const WeightLayer& layer : network.layers) {
    bindings.emplace(layer.weights_name(), layer.weights);
    bindings.emplace(layer.bias_name(),
                     layer.bias ? Value(*layer.bias) : zeros({layer.weights.shape().back()}));
  }
  return bindings;
}

void declare(Model& model, const WeightLayer& layer, double width, Bindings& bindings) {
  const auto site = [&](const std::string& name, const Tensor& trained, double size) {
    bindings.at(name) = model.random(name, Normal(Value(trained), width * size), trained.shape(),
                                     {.spread = 0, .trained = trained});
  };
  // Weights that are all 0 have no size of their own, and take that of a fresh layer.
  double size = root_mean_square(layer.weights);
  if (size == 0) size = 1 / std::sqrt(static_cast<double>(layer.fan_in()));
  site(layer.weights_name(), layer.weights, size);
  if (layer.bias) {
    site(layer.bias_name(), *layer.bias, std::max(size, root_mean_square(*layer.bias)));
  }
}

void declare_stock(Model& model, const WeightLayer& layer, Bindings& bindings) {
  const nn::Dense stock{};
  if (const nn::Embedding table; layer.is_embedding) {
    bindings.at(layer.weights_name()) =
        model.random(layer.weights_name(), Normal(0, table.prior_scale), layer.weights.shape(),
                     {.spread = table.start_scale});
    return;
  }
  bindings.at(layer.weights_name()) =
      nn::weights(model, layer.name, layer.weights.shape(), stock.prior_scale, stock.start_scale);
  if (layer.bias) bindings.at(layer.bias_name()) = nn::bias(model, layer.name, layer.outputs(), 0);
}

/// The centres count as trained values, so that each site is inferred in units of its prior.
void declare_fresh(Model& model, const WeightLayer& layer, const FreshPrior& prior,
                   Bindings& bindings) {
  const Shape& shape = layer.weights.shape();
  bindings.at(layer.weights_name()) =
      model.random(layer.weights_name(), Normal(0, prior.weight_scale), shape,
                   {.spread = 0,
                    .trained = prior.starts_at_weights
                                   ? layer.weights
                                   : Tensor(shape, std::vector<float>(layer.weights.size()))});
  if (!layer.bias) return;
  std::vector<double> centres = prior.bias_centres;
  centres.resize(layer.outputs());
  const Tensor centre({layer.outputs()}, std::move(centres));
  bindings.at(layer.bias_name()) =
      model.random(layer.bias_name(), Normal(Value(centre), prior.bias_scale), centre.shape(),
                   {.spread = 0, .trained = prior.starts_at_weights ? *layer.bias : centre});
}

/// The weights gain `down` times `up`.
struct Adapter {
  Value down;
  Value up;
};

/// `down` starts at random and `up` at 0, so the change starts at 0, and under the prior has the
/// deviation that a whole layer's would.
Adapter declare_adapter(Model& model, const WeightLayer& layer, const nn::Import& options) {
  const Index rank = std::min({options.adapter_rank, layer.fan_in(), layer.outputs()});
  Shape shape = layer.weights.shape();
  shape.back() = rank;
  const double unit = 1 / std::sqrt(static_cast<double>(layer.fan_in()));
  std::vector<float> start(element_count(shape));
  const Key key = Key().with(layer.name);
  for (Index i = 0; i < std::ssize(start); ++i)
    start[i] = static_cast<float>(key.with(i).uniform() < 0.5 ? -unit : unit);
  const Tensor down(shape, std::move(start));
  const Tensor up({rank, layer.outputs()}, std::vector<float>(rank * layer.outputs()));
  const double size = options.prior_width * std::max(root_mean_square(layer.weights), 1e-6);
  return {model.random(layer.name + ".down.weight", Normal(Value(down), unit / 2), shape,
                       {.spread = 0, .trained = down}),
          model.random(layer.name + ".up.weight",
                       Normal(0, size / unit / std::sqrt(static_cast<double>(rank))), up.shape(),
                       {.spread = 0, .trained = up})};
}

Value product_of(const Adapter& adapter, const Shape& shape) {
  const Index rank = adapter.up.shape()[0];
  return reshape(matrix_product(reshape(adapter.down, {type_of(adapter.down).size() / rank, rank}),
                                adapter.up),
                 shape);
}

}  // namespace

Index Network::weight_count() const {
  Index count = 0;
  for (const WeightLayer& layer : layers) {
    count += layer.weights.size() + (layer.bias ? layer.bias->size() : 0);
  }
  return count;
}

std::uint64_t Network::fingerprint() const {
  std::uint64_t hash = 0;
  for (const WeightLayer& layer : layers) {
    hash =
        hash_bytes(layer.bias.value_or(Tensor()).bytes(), hash_bytes(layer.weights.bytes(), hash));
  }
  return hash;
}

Value Network::frozen(const Value& end, const Value& x) const {
  return substitute(without_dropout_points({&end, 1}), trained_values(*this, x))[0];
}

Value Network::declared(Model& model, const Value& end, const Value& x,
                        const nn::Import& options) const {
  if (!(options.prior_width >= 1e-6 && options.prior_width <= 1e6)) {
    fail("the prior's width is {}, but must be from 1e-6 to 1e6.", options.prior_width);
  }
  Bindings bindings = trained_values(*this, x);
  if (options.last_layers < 0 || options.adapter_rank < 0)
    fail("a count of layers or a rank is negative.");
  const Index asked = options.last_layers > 0                               ? options.last_layers
                      : options.last_layer_only || options.adapter_rank > 0 ? 1
                                                                            : std::ssize(layers);
  const std::size_t first = std::max<Index>(std::ssize(layers) - asked, 0);
  std::set<std::string> active;  // Dropout before a frozen layer would have it run for every draw.
  for (const WeightLayer& layer : std::span(layers).subspan(first))
    active.insert(layer.dropouts.begin(), layer.dropouts.end());

  std::map<std::string, Adapter> adapters;
  const auto adapt = [&](const Node& node, const Value& rebuilt) {
    if (dropout_rate(node) && first > 0 && !active.contains(node.attributes.label))
      return Node::of(rebuilt).inputs[0];
    if (options.adapter_rank == 0 || (node.op->name != "matmul" && node.op->name != "conv2d"))
      return rebuilt;
    const std::string& name = Node::of(node.inputs[1]).attributes.label;
    const auto layer = std::ranges::find(layers, name, &WeightLayer::weights_name);
    if (layer >= layers.begin() + static_cast<Index>(first)) return rebuilt;
    if (!adapters.contains(name)) adapters.emplace(name, declare_adapter(model, *layer, options));
    const auto& [down, up] = adapters.at(name);
    return rebuilt +
           matmul(Node::make(*node.op, {Node::of(rebuilt).inputs[0], down}, node.attributes), up);
  };
  const std::vector<Value> adapted = rewrite({&end, 1}, adapt);
  for (const WeightLayer& layer : std::span(layers).subspan(first)) {
    if (layer.fresh_prior) {
      declare_fresh(model, layer, *layer.fresh_prior, bindings);
    } else if (layer.is_fresh) {
      declare_stock(model, layer, bindings);
    } else {
      declare(model, layer, options.prior_width, bindings);
    }
  }
  return substitute(adapted, bindings)[0];
}

std::map<std::string, Value> Network::as_in_source(std::map<std::string, Value> sites) const {
  std::vector<std::tuple<std::string, std::string, Value>> restored;
  const auto restore = [&](const std::string& site, const Source& source) {
    const auto found = sites.find(site);
    if (found == sites.end()) return;
    restored.emplace_back(site, source.name, source.restore(found->second));
    sites.erase(found);
  };
  if (const WeightLayer& head = layers.back(); feature_centre && sites.contains(head.bias_name())) {
    Value& bias = sites.at(head.bias_name());
    bias = bias - matmul(Value(*feature_centre), sites.at(head.weights_name()));
  }
  for (const WeightLayer& layer : layers) {
    if (!sites.contains(layer.weights_name()) && sites.contains(layer.name + ".down.weight")) {
      const Adapter adapter{sites.extract(layer.name + ".down.weight").mapped(),
                            sites.extract(layer.name + ".up.weight").mapped()};
      sites.emplace(layer.weights_name(),
                    Value(layer.weights) + product_of(adapter, layer.weights.shape()));
    }
    restore(layer.weights_name(), layer.weights_source);
    if (layer.bias_source) restore(layer.bias_name(), *layer.bias_source);
  }
  // Layers that share a tensor have a site each, of which the first takes its name.
  for (auto& [site, name, value] : restored) {
    while (!sites.emplace(name, value).second) name += ":" + site;
  }
  return sites;
}

}  // namespace onnx

Value nn::from_onnx(Model& model, const std::filesystem::path& path, const Value& x,
                    const Import& options) {
  if (!x.per_row()) fail("from_onnx: its input is global, but must have a value for each row.");
  const onnx::Network network =
      onnx::import_file(path, {.row = x.shape(), .output = options.output});
  return network.declared(model, network.logits.value_or(network.output), x, options);
}

Value nn::from_onnx(Model& model, const std::filesystem::path& path,
                    const std::map<std::string, Value>& inputs, const Import& options) {
  onnx::Feed feed{.output = options.output};
  std::vector<Value> parts;
  for (const auto& [name, x] : inputs) {
    if (!x.per_row())
      fail("from_onnx: its input \"{}\" is global, but must have a value for each row.", name);
    feed.inputs.push_back({name, x.shape()});
    parts.push_back(flatten(x));
  }
  const Value packed = concatenate(parts);
  feed.row = packed.shape();
  const onnx::Network network = onnx::import_file(path, feed);
  return network.declared(model, network.logits.value_or(network.output), packed, options);
}

}  // namespace dubito
