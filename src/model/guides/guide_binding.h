#pragma once

#include <functional>
#include <string>
#include <vector>

#include "dubito/guide.h"
#include "model/guides/guide.h"

namespace dubito {

/// What a guide is to stand in for. The model and the data must outlive the guide.
struct Scope {
  const Model& model;
  const Data& data;
  Index rows = 0;
  bool local_noise = false;  ///< Mean field may draw a layer's outputs instead of its weights.
  std::vector<const Site*> sites{};  ///< In the model's order.
};

/// Every latent site. Throws InputError if the data does not suit the model.
Scope whole_scope(const Model& model, const Data& data, bool local_noise = false);

/// One kind of guide, and the pattern that it was given.
struct GuideBinding {
  std::string kind;  ///< As its function is named.
  std::string pattern;
  bool takes_discrete = false;
  bool takes_per_row = false;
  Index least_axes = 0;
  bool layered = false;  ///< It has layers of its own, as has_layers says.
  bool sparse = false;   ///< Each draw uses only some of its parameters.
  std::function<BoundGuide(const Scope&)> bind;

  static Guide wrap(GuideBinding binding);
  static const std::vector<std::shared_ptr<const GuideBinding>>& of(const Guide& guide) {
    return guide.bindings_;
  }
};

/// Gives each of the scope's sites to the first binding that matches and takes it: those of
/// `guide`, then of `usual`, then mean field. Throws InputError if one of `guide` gets no site.
BoundGuide bind_guide(const Guide& guide, const Guide& usual, const Scope& scope);

}  // namespace dubito
