#pragma once

#include "app/networks/layer_list.h"

namespace dubito {

/// The layers in turn. A layer's sites are named after its kind and its position in the list, as
/// conv1 and dense3. Only the first `length` steps or tokens are real, if that is given. What an
/// embedding or a transformer gives is averaged over them before a dense layer or the end, unless
/// `keeps_positions`: then a dense layer acts on each token or pixel.
Value listed_layers(Model& model, Value x, const std::vector<Layer>& layers,
                    const std::optional<Value>& length, bool keeps_positions);

}  // namespace dubito
