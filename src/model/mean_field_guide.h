#pragma once

#include "model/guide.h"

namespace dubito {

/// An independent Gaussian on the unconstrained scale, drawn by reparameterisation.
///
/// With `local`, a dense layer that uses each weight once a row draws its outputs instead, for each
/// row apart (Kingma, Salimans and Welling 2015). The objective is the same and its gradient far
/// less noisy. The model must outlive the guide.
BoundGuide mean_field_guide(const Model& model, const Data& data, bool local);

}  // namespace dubito
