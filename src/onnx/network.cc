// Giving an imported network its weights: as constants, or as sites.

#include "onnx/network.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "core/fail.h"
#include "core/hash.h"
#include "dubito/nn.h"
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
Bindings trained_values(const std::vector<WeightLayer>& layers, const Value& x) {
  Bindings bindings{{Network::input_name, x}};
  for (const WeightLayer& layer : layers) {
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
  bindings.at(layer.weights_name()) =
      nn::weights(model, layer.name, layer.weights.shape(), stock.prior_scale, stock.start_scale);
  if (layer.bias) bindings.at(layer.bias_name()) = nn::bias(model, layer.name, layer.outputs(), 0);
}

/// The centres count as trained values, so that each site is inferred in units of its prior.
void declare_fresh(Model& model, const WeightLayer& layer, const FreshPrior& prior,
                   Bindings& bindings) {
  const Shape& shape = layer.weights.shape();
  bindings.at(layer.weights_name()) = model.random(
      layer.weights_name(), Normal(0, prior.weight_scale), shape,
      {.spread = 0, .trained = Tensor(shape, std::vector<float>(layer.weights.size()))});
  if (!layer.bias) return;
  std::vector<double> centres = prior.bias_centres;
  centres.resize(layer.outputs());
  const Tensor centre({layer.outputs()}, std::move(centres));
  bindings.at(layer.bias_name()) =
      model.random(layer.bias_name(), Normal(Value(centre), prior.bias_scale), centre.shape(),
                   {.spread = 0, .trained = centre});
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
  return substitute(without_dropout_points({&end, 1}), trained_values(layers, x))[0];
}

Value Network::declared(Model& model, const Value& end, const Value& x,
                        const nn::Import& options) const {
  if (!(options.prior_width >= 1e-6 && options.prior_width <= 1e6)) {
    fail("the prior's width is {}, but must be from 1e-6 to 1e6.", options.prior_width);
  }
  Bindings bindings = trained_values(layers, x);
  std::set<std::string> idle;  // Dropout before a frozen layer would have it run for every draw.
  for (const WeightLayer& layer : layers) {
    if (options.last_layer_only && &layer != &layers.back()) {
      idle.insert(layer.dropouts.begin(), layer.dropouts.end());
    } else if (layer.fresh_prior) {
      declare_fresh(model, layer, *layer.fresh_prior, bindings);
    } else if (layer.is_fresh) {
      declare_stock(model, layer, bindings);
    } else {
      declare(model, layer, options.prior_width, bindings);
    }
  }
  const auto skip_idle = [&](const Node& node, const Value& rebuilt) {
    const bool is_idle = dropout_rate(node) && idle.contains(node.attributes.label);
    return is_idle ? Node::of(rebuilt).inputs[0] : rebuilt;
  };
  return substitute(rewrite({&end, 1}, skip_idle), bindings)[0];
}

std::map<std::string, Value> Network::as_in_source(std::map<std::string, Value> sites) const {
  std::vector<std::tuple<std::string, std::string, Value>> restored;
  const auto restore = [&](const std::string& site, const Source& source) {
    const auto found = sites.find(site);
    if (found == sites.end()) return;
    restored.emplace_back(site, source.name, source.restore(found->second));
    sites.erase(found);
  };
  for (const WeightLayer& layer : layers) {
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
  const onnx::Network network = onnx::import_file(path, x.shape());
  return network.declared(model, network.logits.value_or(network.output), x, options);
}

}  // namespace dubito
