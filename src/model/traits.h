#pragma once

#include "dubito/model.h"
#include "model/observations.h"

namespace dubito {

/// What a method's defaults depend on.
struct Traits {
  Index rows = 0;
  Index parameters = 0;     ///< Elements of the latent sites.
  bool classifies = false;  ///< An observed site is categorical.
  bool structured = false;  ///< An input has several axes, as images and sequences do.
  bool layered = false;     ///< As has_layers says.
  bool trained = false;     ///< A latent site starts from trained values.
};

/// Whether the model has a layer of nn.h or a hand-written hidden layer. Such weights are on the
/// scale of 1 or less, and many.
bool has_layers(const Model& model);

Traits traits_of(const Model& model, const Observations& observations);

/// Throws InputError if the data does not suit the model.
Traits traits_of(const Model& model, const Data& data);

}  // namespace dubito
