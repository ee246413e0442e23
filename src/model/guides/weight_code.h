#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/guides/guide_binding.h"

namespace dubito {

/// A mixture of Gaussians by which a network's weights are sent, each in units of its own prior
/// (Hinton and van Camp 1993). The paper sends the mixture for nothing, so that on few weights it
/// closes in on each. Here it is sent as they are, with noise and under a prior.
class WeightCode {
 public:
  /// It codes the layers' weights that have a Normal prior. Throws InputError if there are none.
  WeightCode(const Scope& scope, Index components);

  /// Mean field, with each coded site's cost in place of its KL divergence.
  [[nodiscard]] const BoundGuide& guide() const { return guide_; }

  /// In nats, of the mixture itself. It is within the first coded site's share.
  [[nodiscard]] const Value& own_cost() const { return own_cost_; }

  /// Each component's proportion, mean and scale.
  [[nodiscard]] const std::map<std::string, Value>& components() const { return components_; }

 private:
  BoundGuide guide_;
  Value own_cost_ = 0;
  std::map<std::string, Value> components_;
};

}  // namespace dubito
