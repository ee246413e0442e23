#pragma once

#include <functional>
#include <vector>

#include "dubito/model.h"

namespace dubito {

/// A model that is dense layers with ReLU between them, and normal noise about the last. It points
/// into the model.
struct ReluNetwork {
  struct Layer {
    const Site* weights = nullptr;
    const Site* bias = nullptr;  ///< Null if it has none.
    Index inputs = 0;
    Index outputs = 0;
  };

  Value input = 0;  ///< Any function of a row's data.
  std::vector<Layer> layers{};
  const Site* outcome = nullptr;
  Value scale = 0;              ///< Of the noise.
  const Site* noise = nullptr;  ///< The one latent site in that, if any.

  /// The value of that site which gives a scale.
  std::function<Value(const Value& scale)> noise_at{};
};

/// Found in the graph, so a hand-written network counts. For a model of any other form it throws
/// InputError, which says what pbp cannot take.
ReluNetwork relu_network(const Model& model, const Data& data);

}  // namespace dubito
