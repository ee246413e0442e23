#pragma once

#include <optional>
#include <vector>

#include "dubito/model.h"

namespace dubito {

/// A latent site that supplies the weights of matrix products or convolutions.
struct WeightLayer {
  const Site* site = nullptr;
  std::vector<Value> products{};  ///< One in a loop stands for those of all its steps.
  bool convolves = false;
  Index fan_in = 0;
  bool reads_data = false;  ///< No latent site comes between the data and its input.

  /// The weights are the site itself, reshaped at most, and perhaps scaled line by line by
  /// `input_scales` [fan-in, 1], as gates are. Nothing but `products` uses the site.
  bool plain = false;
  std::optional<Value> input_scales{};

  /// Whether it has several products, or one in a loop.
  [[nodiscard]] bool is_repeated() const;
};

/// The model's layers, found in its graph, so that a hand-written one counts as a stock one does.
/// Weights made of several latent sites belong to the largest. The model must outlive the result.
std::vector<WeightLayer> weight_layers(const Model& model, const Data& data);

/// Whether a product with latent weights feeds another.
bool has_hidden_layer(const Model& model);

/// The layer of which `node` is a product, or null.
const WeightLayer* layer_of(const std::vector<WeightLayer>& layers, const Node& node);

}  // namespace dubito
