#include "model/relu_network.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "distributions/family.h"
#include "distributions/normal.h"
#include "dubito/ops.h"
#include "graph/op.h"
#include "graph/passes.h"
#include "ops/families/noise.h"

namespace dubito {
namespace {

/// Walks down from the outcome, and claims each latent site that it meets.
class ReluReader {
 public:
  ReluReader(const Model& model, const Data& data) {
    for (const Site& site : model.sites())
      (data.contains(site.name) ? observed_ : latents_).push_back(&site);
  }

  ReluNetwork read() && {
    const NormalParameters normal = read_outcome();
    read_layers(normal.location);
    read_noise(normal.scale);
    for (const Site* site : latents_) {
      if (std::ranges::count(claimed_, site) == 1) continue;
      fail(
          "pbp takes each latent site as one layer's weights or bias, or as the noise, but \"{}\" "
          "is {}. Use vi.",
          site->name, std::ranges::count(claimed_, site) == 0 ? "none of those" : "used twice");
    }
    return std::move(network_);
  }

 private:
  static std::string_view op_name(const Value& value) { return Node::of(value).op->name; }
  static Index size_of(const Value& value) { return type_of(value).size(); }

  static Value unshaped(Value value) {
    while (op_name(value) == "reshape") value = Value(Node::of(value).inputs[0]);
    return value;
  }

  /// The global latent site that the value is, or null.
  [[nodiscard]] const Site* site_of(const Value& value) const {
    for (const Site* site : latents_) {
      if (&Node::of(site->value) == &Node::of(unshaped(value)) && !value.per_row()) return site;
    }
    return nullptr;
  }

  /// The nearest first.
  [[nodiscard]] std::vector<std::string> latents_in(const Value& root) const {
    std::vector<std::string> names;
    for (const Value& value : topological_order({&root, 1})) {
      for (const Site* site : latents_) {
        if (&Node::of(site->value) == &Node::of(value)) names.insert(names.begin(), site->name);
      }
    }
    return names;
  }

  [[nodiscard]] bool is_fixed(const Value& value) const { return latents_in(value).empty(); }

  [[noreturn]] void refuse(const Value& value) const {
    fail(
        "pbp takes only plain dense layers with ReLU between them, but the model applies {} to {}. "
        "Use such a network, as mlp is, or the method vi.",
        in_quotes(op_name(value)), quoted_list(latents_in(value), 3));
  }

  NormalParameters read_outcome() {
    if (observed_.size() != 1 || !observed_[0]->value.per_row())
      fail("pbp needs exactly one observed site, with a value for each row. Use vi.");
    const Site& site = *(network_.outcome = observed_[0]);
    const std::optional<NormalParameters> normal = as_normal(site.distribution);
    if (!normal) {
      fail("pbp is for regression with normal noise, but \"{}\" is {}. Use vi.", site.name,
           Family::of(site.distribution).name);
    }
    if (is_fixed(normal->location) || !normal->location.per_row())
      fail("pbp fits the weights of dense layers, but the model has none. Use vi.");
    if (size_of(normal->location) != size_of(site.value))
      fail("pbp needs an output of the network for each element of \"{}\". Use vi.", site.name);
    return *normal;
  }

  /// If the value applies `op` to a site and something else of its own size, claims the site and
  /// moves on to the other.
  const Site* peel(Value& value, std::string_view op) {
    if (op_name(value) != op) return nullptr;
    const std::vector<Value> sides = Node::of(value).inputs;
    for (const int k : {1, 0}) {
      const Site* site = site_of(sides[k]);
      if (site == nullptr || size_of(sides[k]) != size_of(value) ||
          size_of(sides[1 - k]) != size_of(value))
        continue;
      value = unshaped(sides[1 - k]);
      return claimed_.emplace_back(site);
    }
    return nullptr;
  }

  void read_layers(Value value) {
    for (;; value = Value(Node::of(value).inputs[0])) {
      value = unshaped(value);
      ReluNetwork::Layer layer{.outputs = size_of(value)};
      layer.bias = peel(value, "add");
      if (layer.outputs == 1) layer.weights = peel(value, "multiply");
      if (layer.weights == nullptr) {
        if (op_name(value) != "matmul" || value.shape().size() != 1) refuse(value);
        const std::vector<Value> sides = Node::of(value).inputs;
        layer.weights = claimed_.emplace_back(site_of(sides[1]));
        if (layer.weights == nullptr) refuse(is_fixed(sides[1]) ? value : unshaped(sides[1]));
        value = unshaped(sides[0]);
      }
      layer.inputs = size_of(value);
      network_.layers.insert(network_.layers.begin(), layer);
      if (is_fixed(value)) break;
      if (op_name(value) != "relu") refuse(value);
    }
    if (has_noise({&value, 1})) fail("pbp takes no noise in the inputs, such as augmentation.");
    network_.input = value;
  }

  /// For x in op(x, other), or with `k` 1 in op(other, x).
  [[nodiscard]] static std::function<Value(const Value&)> inverse_of(const Value& value, int k) {
    const std::string_view op = op_name(value);
    if (op == "exp") return [](const Value& y) { return log(maximum(y, 1e-30)); };
    if (op == "reshape") return [](const Value& y) { return y; };
    if (op == "sqrt") return [](const Value& y) { return square(y); };
    if (Node::of(value).inputs.size() != 2) return {};
    const Value other = Node::of(value).inputs[1 - k];
    if (op == "add") return [other](const Value& y) { return y - other; };
    if (op == "multiply") return [other](const Value& y) { return y / other; };
    if (op == "divide")
      return [other, k](const Value& y) { return k == 0 ? y * other : other / y; };
    return {};
  }

  void read_noise(Value value) {
    network_.scale = value;
    const std::vector<std::string> names = latents_in(value);
    if (names.empty()) return;
    if (value.per_row()) {
      fail(
          "pbp learns one level of noise, but that of \"{}\" varies from row to row. Use the "
          "likelihood normal, or the method vi.",
          network_.outcome->name);
    }
    const Index size = size_of(value);
    network_.noise_at = [](const Value& scale) { return scale; };
    while (op_name(value) == "reshape" || site_of(value) == nullptr) {
      const std::vector<Value> sides = Node::of(value).inputs;
      const int k = is_fixed(sides[0]) ? 1 : 0;
      const auto inverse = inverse_of(value, k);
      if (!inverse || size_of(sides[k]) != size || (sides.size() == 2 && !is_fixed(sides[1 - k]))) {
        fail(
            "pbp learns the noise through one site, such as its scale, log scale, variance or "
            "precision, but the model applies {} to {}. Use vi.",
            in_quotes(op_name(value)), quoted_list(names, 3));
      }
      network_.noise_at = [outer = network_.noise_at, inverse](const Value& scale) {
        return inverse(outer(scale));
      };
      value = sides[k];
    }
    network_.noise = claimed_.emplace_back(site_of(value));
    if (size != 1 && value.shape() != network_.outcome->value.shape())
      fail("pbp needs one level of noise, or one for each output, in \"{}\". Use vi.", names[0]);
  }

  std::vector<const Site*> observed_;
  std::vector<const Site*> latents_;
  std::vector<const Site*> claimed_;
  ReluNetwork network_;
};

}  // namespace

ReluNetwork relu_network(const Model& model, const Data& data) {
  if (!model.factors().empty())
    fail("pbp cannot take the factor \"{}\". Use vi.", model.factors()[0].name);
  return ReluReader(model, data).read();
}

}  // namespace dubito
