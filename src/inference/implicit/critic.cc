#include "inference/implicit/critic.h"

#include <fmt/format.h>

#include <cmath>

#include "inference/methods/composition.h"
#include "model/log_joint.h"
#include "ops/internal.h"
#include "posterior/contents.h"

namespace dubito {

Critic::Critic(Model model, Index inputs, Index units, Activation activation)
    : model_(std::make_shared<Model>(std::move(model))), activation_(activation) {
  for (const Shape& shape : {Shape{inputs, units}, Shape{units, units}, Shape{units, 1}}) {
    const std::string name = fmt::format("~critic{}", weights_.size() + 1);
    // Biases that start apart put the first layer's bends all over its standardised inputs.
    const Start offsets{.spread = weights_.empty() ? 1.0 : 0.0};
    const Start slopes{.spread = std::sqrt(2 / static_cast<double>(shape[0]))};
    weights_.push_back(model_->random(name + ".slopes", Flat(), shape, slopes));
    biases_.push_back(model_->random(name + ".offsets", Flat(), {shape[1]}, offsets));
  }
}

Value Critic::activated(const Value& x) const {
  return activation_ == Activation::relu ? relu(x) : silu(x);
}

Value Critic::operator()(const Value& x) const {
  const Value first = activated(matmul(x, weights_[0]) + biases_[0]);
  const Value second = activated(matmul(first, weights_[1]) + biases_[1]);
  return sum(matmul(second, weights_[2]) + biases_[2], -1);
}

Value Critic::slope(const Value& x) const {
  const Value first = relu(matmul(x, weights_[0]) + biases_[0]);
  const Value second = relu(matmul(first, weights_[1]) + biases_[1]);
  const Value by_second = flatten(weights_[2]) * greater(second, 0);
  const Value by_first = matmul(by_second, transpose(weights_[1])) * greater(first, 0);
  return matmul(by_first, transpose(weights_[0]));
}

void Critic::compose(const Blocks& blocks, Recipe& recipe, const Request& request) const {
  dubito::compose(blocks, recipe,
                  {*model_, request.data, request.options, request.traits, request.latents,
                   request.observations});
  const auto is_own = [](const auto& entry) { return matches(sites, entry.first); };
  LogJoint joint = *recipe.own_joint;
  std::erase_if(joint.latents, is_own);
  std::erase_if(joint.estimators, is_own);
  recipe.own_joint = std::make_shared<const LogJoint>(std::move(joint));
  recipe.needs_finish = true;
  // The guides refer to the model, which this keeps alive.
  recipe.finish = [is_own, model = model_](PosteriorContents& contents, const Request& /*asked*/) {
    std::erase_if(contents.table, is_own);
  };
}

}  // namespace dubito
