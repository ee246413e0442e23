#pragma once

#include "model/guides/guide_binding.h"
#include "model/weight_layers.h"

/// A dense layer that uses each Gaussian weight once a row may draw its outputs instead, for each
/// row apart (Kingma, Salimans and Welling 2015). The objective is the same and its gradient far
/// less noisy.
namespace dubito {

/// Those of the scope's sites that are such layers. None, unless the scope allows local noise.
std::vector<WeightLayer> locally_noisy_layers(const Scope& scope);

/// A draw of x W, for the site's unconstrained weights W, from standard noise of the outputs' type.
using OutputDraw = std::function<Value(const Site& site, const Value& x, const Value& noise)>;

/// The rule that puts such draws in the layers' place while fitting.
decltype(BoundGuide::perturb) drawing_outputs(std::vector<WeightLayer> layers, OutputDraw draw);

/// A square root whose gradient stays finite on an input of zeros.
Value deviation_from(const Value& variance);

}  // namespace dubito
