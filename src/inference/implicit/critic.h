#pragma once

#include <vector>

#include "dubito/inference.h"
#include "inference/methods/methods.h"
#include "inference/recipe.h"

namespace dubito {

/// A network of two hidden layers that scores vectors, along the last axis. Its weights are sites
/// with flat priors, in a copy of the user's model.
class Critic {
 public:
  /// The pattern of those sites' names.
  static constexpr const char* sites = "~critic*";

  enum class Activation { relu, silu };

  Critic(Model model, Index inputs, Index units, Activation activation);

  [[nodiscard]] Value operator()(const Value& x) const;

  /// Under ReLU, the score's gradient by `x`, in ops that have gradients of their own.
  [[nodiscard]] Value slope(const Value& x) const;

  /// Makes the recipe a composition of the blocks, of which the first must be the critic's. The
  /// posterior knows only the user's sites.
  void compose(const Blocks& blocks, Recipe& recipe, const Request& request) const;

 private:
  [[nodiscard]] Value activated(const Value& x) const;

  std::shared_ptr<Model> model_;
  Activation activation_;
  std::vector<Value> weights_;
  std::vector<Value> biases_;
};

}  // namespace dubito
