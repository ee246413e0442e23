#pragma once

#include "dubito/model.h"

namespace dubito {

/// What a method's defaults depend on.
struct Traits {
  Index rows = 0;
  Index parameters = 0;     ///< Elements of the latent sites.
  bool classifies = false;  ///< An observed site is categorical.
  bool structured = false;  ///< An input has several axes, as images and sequences do.
};

/// Throws InputError if the data does not suit the model.
Traits traits_of(const Model& model, const Data& data);

}  // namespace dubito
